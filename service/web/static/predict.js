// Trying a model on one row that the user types.

import { call } from "./api.js";
import {
  actions,
  badge,
  breakable,
  errorBox,
  field,
  fields,
  fill,
  h,
  muted,
  notice,
  select,
  submitButton,
} from "./dom.js";

export function predictionForm(model) {
  const example = model.clusters[0].centroid;
  const entries = model.preparation.features.map((feature) => ({
    feature,
    control: controlFor(feature, example[feature.name]),
  }));
  const answer = h("div", { class: "answer stack tight live", role: "status" });
  const errors = errorBox();
  const predict = errors.guard(async () => {
    fill(answer);
    const row = Object.fromEntries(
      entries.map(({ feature, control }) => [feature.name, cellOf(feature, control.value)]),
    );
    fill(answer, inWords(model, await call("POST", `models/${model.id}/predict`, { json: { data: [row] } })));
    answer.scrollIntoView({ block: "nearest" });
  });
  return h(
    "form",
    { class: "panel stack", onsubmit: predict, oninput: () => fill(answer) },
    muted(
      "Describe a row to see which segment it falls in. Numbers start at their medians. An empty one counts as missing.",
    ),
    fields(entries.map(({ feature, control }) => field(breakable(feature.name), control))),
    actions(submitButton("Predict")),
    errors.element,
    answer,
  );
}

function controlFor(feature, example) {
  if (feature.type === "categorical") {
    const levels = feature.levels.filter((level) => level !== null).map((level) => [level, level]);
    return select([...levels, ["", "(missing)"]], String(example ?? ""));
  }
  if (feature.type === "vector") return h("input", { value: example?.map(rounded).join(", ") });
  return h("input", { type: "number", step: "any", value: rounded(feature.fill) });
}

const rounded = (value) => Number(Math.abs(value) >= 100 ? value.toFixed(2) : value.toPrecision(4));

function cellOf(feature, text) {
  if (!text.trim()) return null;
  if (feature.type === "categorical") return text;
  if (feature.type === "numeric") return Number(text);
  const numbers = text
    .split(/[\s,[\]]+/)
    .filter(Boolean)
    .map(Number);
  if (!numbers.every(Number.isFinite)) throw new Error(`${feature.name} takes numbers, separated by commas.`);
  return numbers;
}

function inWords(model, { labels: [label], names: [name], distances: [distance], outliers: [outlier], warnings }) {
  if (label === null) return [h("p", {}, "This row has a missing value, and this model gives such rows no segment.")];
  return [
    h("h2", { class: "segment" }, badge(model, label), h("bdi", {}, name)),
    muted(`Its distance from the segment's centroid is ${rounded(distance)}.`),
    outlier && notice("This row is an outlier: it lies much farther out than the segment's own rows."),
    ...warnings.map(({ message }) => notice(message)),
  ];
}
