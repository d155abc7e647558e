// The first step: choosing a file and sending it.

import { call, get } from "./api.js";
import { actions, button, errorText, fill, h, heading, muted, narrow, panel, stack } from "./dom.js";
import { overridesForm } from "./reading.js";
import { asName } from "./words.js";

const STEPS = [
  ["1. Upload a table", "One row for each customer, or whatever you want to group."],
  ["2. Choose columns", "Or leave the columns and the number of segments to Centroidal."],
  ["3. Use the segments", "Read the report, name them, and download a label for each row."],
];

/** The files sent from this tab, by dataset id, with their overrides. The server keeps only the table that it read. */
export const uploads = new Map();

export async function upload(file, overrides, signal) {
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error("The file can't be opened, or has changed since you chose it. Choose it again.");
    });
  await get("datasets", { query: { limit: 1 }, signal }); // Settles the key, so that a large file is sent only once.
  const dataset = await call("POST", "datasets", {
    query: { name: asName(file.name), ...overrides },
    body: file,
    signal,
  });
  uploads.set(dataset.id, { file, overrides });
  location.hash = `#/datasets/${dataset.id}`;
}

export function uploadView(left) {
  const outcome = h("div", { class: "live", "aria-live": "polite" });
  let attempt = new AbortController();

  async function send(file, overrides = {}) {
    attempt.abort();
    const current = (attempt = new AbortController());
    fill(outcome, sending(file, cancel));
    try {
      await upload(file, overrides, AbortSignal.any([left, current.signal]));
    } catch (error) {
      if (current.signal.aborted || left.aborted) return;
      fill(
        outcome,
        refusal(file, error, overrides, (changed) => send(file, changed)),
      );
      outcome.querySelector("h2").focus();
    }
  }

  function cancel() {
    attempt.abort();
    fill(outcome);
  }

  const steps = STEPS.map(([title, text]) => h("li", {}, h("b", {}, title), text));
  return narrow(
    heading("Find the segments in your data", "Centroidal groups similar rows, and says what sets each group apart."),
    dropZone(send, left),
    outcome,
    h("ol", { class: "steps muted small" }, steps),
  );
}

function dropZone(send, left) {
  const input = h("input", { type: "file", hidden: true });
  input.addEventListener("change", () => {
    if (input.files.length) send(input.files[0]);
    input.value = ""; // So that choosing the same file again, once mended, counts as a change.
  });
  const zone = stack(
    h(
      "div",
      { class: "drop" },
      h("h2", {}, "Drop a file here"),
      button("Choose a file", () => input.click(), "primary"),
      muted("CSV, Excel, Parquet, Arrow, JSON or NumPy"),
      input,
    ),
  );
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, () => zone.classList.toggle("dragging", name === "dragover"), { signal: left });
  }
  addEventListener("drop", ({ dataTransfer: { files } }) => files.length && send(files[0]), { signal: left });
  return zone;
}

function sending(file, cancel) {
  return panel(
    h("h2", {}, `Reading ${file.name}`),
    h("progress", { "aria-label": "Upload" }),
    actions(button("Cancel", cancel)),
  );
}

function refusal(file, error, overrides, retry) {
  const misread = [400, 422].includes(error.status);
  return panel(
    h("h2", { tabindex: -1 }, `${file.name} could not be ${misread ? "read" : "uploaded"}`),
    errorText(error.message),
    misread && muted("Mend the file and drop it again, or say how to read it:"),
    misread ? overridesForm(overrides, null, retry) : actions(button("Try again", () => retry(overrides))),
  );
}
