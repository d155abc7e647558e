// Earlier models, jobs and files, newest first.

import { get } from "./api.js";
import { actions, button, errorBox, h, heading, linkButton, muted, panel, row, stack, table, tabs } from "./dom.js";
import { counted, moment, titleOf } from "./words.js";

const PAGE_ITEMS = 20;
const TABS = { models: "Models", jobs: "Jobs", datasets: "Files" };
// For each collection, the cells that follow an item's name.
const COLUMNS = {
  models: {
    Segments: (model) => counted(model.k, "segment"),
    Rows: (model) => counted(model.rows, "row"),
    Columns: (model) => counted(model.features.length, "column"),
  },
  jobs: {
    Status: (job) => h("span", { class: `status ${job.status}` }, job.status),
    Kind: (job) => (job.kind === "fit" ? "Fit" : "Prediction"),
  },
  datasets: {
    Rows: (dataset) => counted(dataset.rows, "row"),
    Columns: (dataset) => counted(dataset.columns.length, "column"),
  },
};

export async function historyView(left, tab) {
  const collection = Object.hasOwn(TABS, tab) ? tab : "models";
  const columns = { ...COLUMNS[collection], Created: (item) => moment(item.created_at) };
  const body = h("tbody");
  const errors = errorBox();
  const more = button(
    "Show more",
    errors.guard(async () => (await addPage())[0]?.querySelector("a").focus()),
  );
  let cursor = null;

  async function addPage() {
    const page = await get(collection, { query: { limit: PAGE_ITEMS, cursor } });
    const link = (item) => h("a", { href: `#/${collection}/${item.id}` }, h("bdi", {}, titleOf(item)));
    const rows = page.items.map((item) => row(link(item), ...Object.values(columns).map((cell) => cell(item))));
    body.append(...rows);
    cursor = page.next;
    more.hidden = !cursor;
    return rows;
  }

  const list = (await addPage()).length
    ? panel(table(["Name", ...Object.keys(columns)], body, "history"), errors.element, cursor && actions(more))
    : panel(muted(`No ${TABS[collection].toLowerCase()} yet.`), actions(linkButton("Upload a file", "#/", "primary")));
  return stack(heading("History"), tabs("#/history", TABS, collection), list);
}
