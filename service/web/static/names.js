// Renaming a model's segments.

import { call } from "./api.js";
import { actions, badge, errorBox, h, muted, submitButton } from "./dom.js";
import { counted } from "./words.js";

export function namesForm(model) {
  const entries = model.clusters.map((cluster) => ({
    cluster,
    input: h("input", {
      value: cluster.name,
      required: true,
      maxlength: 200,
      dir: "auto",
      "aria-label": `Name of segment ${cluster.id}`,
    }),
  }));
  const status = h("span", { class: "muted", role: "status" });
  const errors = errorBox();

  // Only changed names are sent: a refit keeps a name that a user gave, even once it is no longer true.
  const save = errors.guard(async () => {
    const changed = entries.filter(({ input }) => input.value !== input.defaultValue);
    const names = Object.fromEntries(changed.map(({ cluster, input }) => [cluster.id, input.value]));
    await call("PATCH", `models/${model.id}`, { json: { names } });
    for (const { cluster, input } of changed) input.defaultValue = names[cluster.id];
    status.textContent = changed.length ? `Saved ${counted(changed.length, "name")}.` : "No name has changed.";
  });

  const line = ({ cluster, input }) =>
    h(
      "div",
      { class: "rename" },
      badge(model, cluster.id),
      input,
      h("span", { class: "muted" }, counted(cluster.size, "row")),
    );
  return h(
    "form",
    { class: "panel stack", onsubmit: save, oninput: () => (status.textContent = "") },
    muted("The names appear in the report, the labels and predictions, and follow their segments through refits."),
    entries.map(line),
    errors.element,
    actions(submitButton("Save names"), status),
  );
}
