// A model: its report, its downloads, and the tabs that rename its segments and try it out.

import { download, get, request } from "./api.js";
import { button, errorBox, errorText, fill, h, heading, linkButton, muted, stack, tabs } from "./dom.js";
import { namesForm } from "./names.js";
import { predictionForm } from "./predict.js";
import { counted, moment, titleOf } from "./words.js";

const TABS = { report: "Report", names: "Rename segments", predict: "Try a prediction" };

export async function modelView(left, id, tab = "report") {
  const model = await get(`models/${id}`);
  const errors = errorBox();
  const saver = (part, format) =>
    errors.guard(() => download(`models/${model.id}/${part}`, { format }, `${titleOf(model)}-${part}.${format}`));
  const content = tab === "names" ? namesForm : tab === "predict" ? predictionForm : reportFrame;
  return stack(
    heading(
      titleOf(model),
      `${counted(model.k, "segment")} · ${counted(model.rows, "row")} · ${moment(model.created_at)}`,
      button("Download labels", saver("labels", "csv"), "primary"),
      button("Download report", saver("report", "html")),
      model.dataset_id && linkButton("Adjust and fit again", `#/datasets/${model.dataset_id}/${model.id}`),
    ),
    errors.element,
    tabs(`#/models/${id}`, TABS, tab),
    content(model, left),
  );
}

function reportFrame(model, left) {
  const place = h("div", {}, muted("Drawing the report…"));
  request("GET", `models/${model.id}/report`, { query: { format: "html" }, signal: left })
    .then(async (response) => fill(place, frameOf(await response.text(), left)))
    .catch((error) => fill(place, errorText(error.message)));
  return place;
}

/** The sandbox runs no scripts. It shares the page's origin only so that the frame can grow with its content. */
function frameOf(report, left) {
  const frame = h("iframe", { title: "Report", sandbox: "allow-same-origin", srcdoc: report });
  frame.style.visibility = "hidden";
  frame.addEventListener("load", () => {
    const { body } = frame.contentDocument;
    body.classList.add("framed");
    const fit = () => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height)}px`);
    const observer = new ResizeObserver(fit);
    observer.observe(body);
    left.addEventListener("abort", () => observer.disconnect());
    fit();
    frame.style.visibility = "";
  });
  return frame;
}
