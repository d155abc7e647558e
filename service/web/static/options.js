// The fit's options other than its columns. Each part gives its element, and a function for its options.

import { get } from "./api.js";
import { disclosure, field, h, select } from "./dom.js";
import { moment, titleOf, withoutExtension } from "./words.js";

const SCALES = [
  ["standard", "Standardise"],
  ["minmax", "From 0 to 1"],
  ["none", "None"],
];
const MISSING = [
  ["impute", "Fill them in"],
  ["drop", "Leave their rows out"],
  ["error", "Stop with an error"],
];
const METRICS = [
  ["euclidean", "Euclidean"],
  ["cosine", "Cosine (for embeddings)"],
];

export function kPicker({ k }) {
  const isExact = typeof k === "number";
  const count = (label, value) => h("input", { type: "number", min: 1, required: true, value, "aria-label": label });
  const radio = (checked) => h("input", { type: "radio", name: "k", checked, onchange: enableChosen });
  const [min, max, exact] = [
    count("Fewest segments", k?.min ?? 2),
    count("Most segments", k?.max ?? 10),
    count("Number of segments", isExact ? k : 4),
  ];
  const [automatic, fixed] = [radio(!isExact), radio(isExact)];

  function enableChosen() {
    min.disabled = max.disabled = fixed.checked;
    exact.disabled = automatic.checked;
  }

  enableChosen();
  const element = h(
    "fieldset",
    { class: "stack", "aria-labelledby": "k-heading" },
    h("h2", { id: "k-heading" }, "How many segments?"),
    h("div", { class: "inline" }, h("label", { class: "choice" }, automatic, "Automatic"), min, "to", max),
    h("div", { class: "inline" }, h("label", { class: "choice" }, fixed, "Exactly"), exact),
  );
  const options = () => ({
    k: fixed.checked ? exact.valueAsNumber : { min: min.valueAsNumber, max: max.valueAsNumber },
  });
  return { element, options };
}

export function moreOptions(dataset, start) {
  const columns = (wanted) => dataset.columns.filter(wanted).map(({ name }) => [name, name]);
  // With the cosine metric, no scale means "none", so there an earlier "auto" must be asked for by name.
  const automatic = start.metric === "cosine" && start.scale === "auto" ? "auto" : "";
  const controls = [
    ["name", "Name", h("input", { maxlength: 200, value: start.name ?? withoutExtension(dataset.name ?? "") })],
    ["scale", "Scaling", select([[automatic, "Automatic"], ...SCALES], start.scale)],
    ["missing", "Missing values", select(MISSING, start.missing)],
    ["metric", "Distance", select(METRICS, start.metric)],
    ["pca", "Principal components", h("input", { type: "number", min: 1, value: start.pca, placeholder: "No PCA" })],
    ["id_column", "Id column", select([["", "Automatic"], ...columns(() => true)], start.id_column)],
    [
      "weight_column",
      "Row weights",
      select([["", "None"], ...columns(({ type }) => type === "numeric")], start.weight_column),
    ],
  ];
  const followed = start.previous_model ? [[start.previous_model, "The same model as before"]] : [];
  const previous = select([["", "None"], ...followed], start.previous_model);
  controls.push(["previous_model", "Keep the ids and names of", previous]);

  const element = disclosure(
    "More options",
    controls.map(([, label, control]) => field(label, control)),
  );
  element.addEventListener("toggle", () => offerModels(previous), { once: true });
  const options = () => ({
    ...searchOptions(start),
    ...Object.fromEntries(controls.map(([name, , control]) => [name, valueOf(control)])),
  });
  return { element, options };
}

/** What the form has no control for stays as it was. Starting centroids don't: they fix k and the columns. */
function searchOptions({ init, restarts, max_iter, tol, seed }) {
  return { init: Array.isArray(init) ? undefined : init, restarts, max_iter, tol, seed };
}

/** Null, since an option that is left out would be taken from the previous model and not from this form. */
function valueOf({ type, value }) {
  if (!value.trim()) return null;
  return type === "number" ? Number(value) : value;
}

async function offerModels(choice) {
  try {
    const { items } = await get("models", { query: { limit: 20 } });
    choice.append(
      ...items.map((model) => h("option", { value: model.id }, `${titleOf(model)}, ${moment(model.created_at)}`)),
    );
  } catch (error) {
    choice.append(h("option", { disabled: true }, error.message));
  }
}
