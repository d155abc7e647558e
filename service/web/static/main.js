// Shows the view that the address names, so that Back, Reload and bookmarks all work.

import { datasetView } from "./dataset.js";
import { actions, button, errorText, heading, linkButton, narrow } from "./dom.js";
import { historyView } from "./history.js";
import { jobView } from "./job.js";
import { modelView } from "./model.js";
import { uploadView } from "./upload.js";

// A view takes a signal that fires when the user leaves it, then the rest of its address, and gives an element.
const VIEWS = new Map([
  ["", uploadView],
  ["datasets", datasetView],
  ["jobs", jobView],
  ["models", modelView],
  ["history", historyView],
]);
const main = document.querySelector("main");
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [name = "", ...parts] = location.hash.match(/[\w-][\w.-]*/g) ?? [];
  const wasOnTab = document.activeElement.closest(".tabs");
  let view;
  try {
    view = await (VIEWS.get(name) ?? uploadView)(signal, ...parts);
  } catch (error) {
    view = errorView(error);
  }
  if (signal.aborted) return;
  main.replaceChildren(view);
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Centroidal`;
  scrollTo(0, 0);
  ((wasOnTab && main.querySelector("[aria-current]")) || title).focus();
}

function errorView(error) {
  return narrow(
    heading("This can't be shown"),
    errorText(error.message),
    actions(button("Try again", show, "primary"), linkButton("Start again", "#/")),
  );
}

// A file that misses its target would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
addEventListener("hashchange", show);
show();
