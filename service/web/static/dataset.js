// The second step: see how the file was read, choose what to fit, and submit it.

import { call, get } from "./api.js";
import { columnPicker } from "./columns.js";
import { actions, button, disclosure, errorBox, field, h, heading, notice, panel, stack, submitButton } from "./dom.js";
import { kPicker, moreOptions } from "./options.js";
import { describeReading, overridesForm } from "./reading.js";
import { upload, uploads } from "./upload.js";
import { counted, titleOf } from "./words.js";

/** What was last asked for each dataset in this tab, so that a failed or canceled fit can be adjusted. */
const lastRequests = new Map();

/** With `modelId`, the form starts from that model's options. */
export async function datasetView(left, id, modelId) {
  const [dataset, automatic, model] = await Promise.all([
    get(`datasets/${id}`),
    automaticChoice(id),
    modelId && get(`models/${modelId}`),
  ]);
  const start = model
    ? { ...model.options, name: model.name, previous_model: model.previous_model_id }
    : (lastRequests.get(id) ?? {});
  return stack(
    heading(titleOf(dataset), `${counted(dataset.rows, "row")} and ${counted(dataset.columns.length, "column")}`),
    readingPanel(dataset, left),
    fitForm(dataset, automatic, start),
  );
}

/** A table with no column that a fit would take is refused, yet its user may still tick some. */
async function automaticChoice(id) {
  try {
    return await get(`datasets/${id}/features`);
  } catch (error) {
    if (error.status !== 422) throw error;
    return { features: [], excluded: [] };
  }
}

function readingPanel(dataset, left) {
  const { file, overrides = { null: dataset.read_as.null } } = uploads.get(dataset.id) ?? {};
  const picker = h("input", { type: "file", required: true });
  const readAgain = (changed) => upload(file ?? picker.files[0], changed, left);
  const form = overridesForm(overrides, dataset.read_as, readAgain, !file && field("The same file", picker));
  return panel(
    h("h2", {}, "How it was read"),
    h("p", {}, describeReading(dataset.read_as)),
    file && straysOffer(dataset, (words) => readAgain({ ...overrides, null: [...dataset.read_as.null, ...words] })),
    disclosure("Read it differently", form),
  );
}

/** A word among numbers would fail the fit, and most often means that the value is missing. */
function straysOffer(dataset, readAsMissing) {
  const words = [...new Set(dataset.columns.flatMap(({ stray }) => stray?.value ?? []))];
  if (!words.length) return null;
  const errors = errorBox();
  return stack(
    notice(`Columns of numbers also hold ${words.map((word) => `“${word}”`).join(", ")}, which can't be clustered.`),
    errors.element,
    actions(
      button(
        "Count as missing",
        errors.guard(() => readAsMissing(words)),
      ),
    ),
  );
}

function fitForm(dataset, automatic, start) {
  const parts = [columnPicker(dataset, automatic, start), kPicker(start), moreOptions(dataset, start)];
  const [columns, k, more] = parts.map((part) => part.element);
  const errors = errorBox();
  const submit = errors.guard(async () => {
    const request = Object.assign({ dataset_id: dataset.id }, ...parts.map((part) => part.options()));
    const job = await call("POST", "jobs", { json: request });
    lastRequests.set(dataset.id, request);
    location.hash = `#/jobs/${job.id}`;
  });
  return h(
    "form",
    { class: "split", onsubmit: submit },
    columns,
    panel(k, more, errors.element, submitButton("Find segments")),
  );
}
