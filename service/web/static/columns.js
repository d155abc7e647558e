// The table of columns, with a tick for each one to cluster on.

import { actions, button, h, muted, panel, row, table } from "./dom.js";
import { capitalised, counted, number } from "./words.js";

const KINDS = { numeric: "Number", text: "Text", code: "Code", date: "Date", vector: "Embedding", empty: "Empty" };
// How a column is taken that the automatic choice would leave out.
const TAKEN_AS = { numeric: "numeric", date: "numeric", text: "categorical", code: "categorical" };

/** Gives the element, and a function for the fit options that it stands for. `automatic` is the server's choice. */
export function columnPicker(dataset, automatic, start) {
  const reasons = new Map(automatic.excluded.map(({ column, reason }) => [column, reason]));
  const suggested = new Set(automatic.features);
  const picks = dataset.columns.map((column) => pickFor(column, suggested.has(column.name), start));
  const ticked = () => picks.filter((pick) => pick.use.checked);
  const summary = h("p", { class: "muted", role: "status" });

  function summarise() {
    for (const { use, log } of picks) log.disabled = !use.checked;
    summary.textContent = ticked().length
      ? `Clustering on ${number(ticked().length)} of ${counted(picks.length, "column")}. A few that matter work best.`
      : "Tick the columns to cluster on.";
  }

  const ticker = (label, wanted) => {
    const tick = () => {
      for (const pick of picks) pick.use.checked = wanted(pick);
      summarise();
    };
    return button(label, tick, "link");
  };

  // Told as changes to the automatic choice. With `features`, a numbered kind such as Region would count as an amount.
  function options() {
    if (!ticked().length) throw new Error("Tick at least one column.");
    const own = ticked().map((pick) => [pick.column.name, pick.options()]);
    return {
      features: null,
      exclude: picks.filter((pick) => pick.suggested && !pick.use.checked).map((pick) => pick.column.name),
      columns: Object.fromEntries(own.filter(([, set]) => Object.values(set).some((value) => value !== null))),
    };
  }

  summarise();
  const shortcuts = actions(
    ticker("Suggested", (pick) => pick.suggested),
    ticker("None", () => false),
  );
  const rows = picks.map((pick) => rowFor(pick, reasons.get(pick.column.name)));
  const element = panel(
    h("div", { class: "heading" }, h("h2", {}, "Columns"), shortcuts),
    summary,
    table(["Column", "Holds", "Missing", "Log scale"], h("tbody", { onchange: summarise }, rows), "columns"),
    muted("A log scale suits amounts, such as spending, where a few rows are far larger than the rest."),
  );
  return { element, options };
}

/** `start` is a model's options, which list its features, or an earlier request from this form, which doesn't. */
function pickFor(column, suggested, start) {
  const before = new Map(Object.entries(start.columns ?? {})).get(column.name);
  const asked = suggested ? !start.exclude?.includes(column.name) : Boolean(before?.type);
  const checked = start.features?.includes(column.name) ?? asked;
  const use = h("input", { type: "checkbox", checked, disabled: column.type === "empty" });
  const log = h("input", {
    type: "checkbox",
    checked: before?.transform === "log",
    "aria-label": `Log scale for ${column.name}`,
  });

  function options() {
    const type = before?.type ?? (suggested ? null : TAKEN_AS[column.type]);
    return log.checked ? { ...before, type: "numeric", transform: "log" } : { ...before, type, transform: null };
  }

  return { column, suggested, use, log, options };
}

function rowFor({ column, use, log }, reason) {
  const { stray } = column;
  const place = stray && (stray.line === null ? `row ${number(stray.row)}` : `line ${number(stray.line)}`);
  const holds = stray
    ? ["Number", h("span", { class: "stray" }, `but “${stray.value}” in ${place}`)]
    : KINDS[column.type];
  return row(
    h("label", { class: "choice" }, use, h("bdi", {}, column.name)),
    reason ? muted(capitalised(reason)) : holds,
    number(column.missing),
    column.type === "numeric" && log,
  );
}
