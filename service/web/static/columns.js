// The table of columns, with a tick for each one to cluster on.

import { actions, button, h, muted, panel, row, table } from "./dom.js";
import { counted, number } from "./words.js";

const KINDS = { numeric: "Number", text: "Text", code: "Code", date: "Date", vector: "Embedding", empty: "Empty" };

/** Gives the element, and a function for the fit options that it stands for. */
export function columnPicker(dataset, start) {
  const picks = dataset.columns.map((column) => pickFor(column, start));
  const ticked = () => picks.filter((pick) => pick.use.checked);
  const summary = h("p", { class: "muted", role: "status" });

  function summarise() {
    summary.textContent = ticked().length
      ? `Clustering on the ${counted(ticked().length, "column")} that you ticked.`
      : "With none ticked, Centroidal takes the numbers and short categories, and leaves out ids, dates and free text.";
  }

  const tickWhere = (wanted) => () => {
    for (const pick of picks) pick.use.checked = wanted(pick.column);
    summarise();
  };

  function options() {
    const chosen = ticked();
    const columns = (chosen.length ? chosen : picks).map((pick) => [pick.column.name, pick.options()]);
    return {
      features: chosen.length ? chosen.map((pick) => pick.column.name) : null,
      columns: Object.fromEntries(columns.filter(([, own]) => Object.values(own).some((value) => value !== null))),
    };
  }

  summarise();
  const element = panel(
    h(
      "div",
      { class: "heading" },
      h("h2", {}, "Columns"),
      actions(
        button(
          "Tick all numbers",
          tickWhere((column) => column.type === "numeric"),
          "link",
        ),
        button(
          "Tick none",
          tickWhere(() => false),
          "link",
        ),
      ),
    ),
    summary,
    table(
      ["Column", "Holds", "Missing", "Log scale"],
      h("tbody", { onchange: summarise }, picks.map(rowFor)),
      "columns",
    ),
    muted("A log scale suits amounts, such as spending, where a few rows are far larger than the rest."),
  );
  return { element, options };
}

function pickFor(column, start) {
  const before = new Map(Object.entries(start.columns ?? {})).get(column.name);
  const use = h("input", { type: "checkbox", checked: start.features?.includes(column.name) });
  const log = h("input", {
    type: "checkbox",
    checked: before?.transform === "log",
    "aria-label": `Log scale for ${column.name}`,
  });
  return { column, use, log, options: () => ({ ...before, transform: log.checked ? "log" : null }) };
}

function rowFor({ column, use, log }) {
  const { stray } = column;
  const place = stray && (stray.line === null ? `row ${number(stray.row)}` : `line ${number(stray.line)}`);
  return row(
    h("label", { class: "choice" }, use, h("bdi", {}, column.name)),
    stray ? ["Number", h("span", { class: "stray" }, `but “${stray.value}” in ${place}`)] : KINDS[column.type],
    number(column.missing),
    column.type === "numeric" && log,
  );
}
