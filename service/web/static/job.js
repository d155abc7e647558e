// A job: its progress while it runs, and how it ended.

import { call, download, get } from "./api.js";
import {
  actions,
  button,
  errorBox,
  errorText,
  fill,
  h,
  heading,
  linkButton,
  muted,
  narrow,
  notice,
  panel,
} from "./dom.js";
import { moment, reworded, titleOf } from "./words.js";

const WAIT_SECONDS = 1;
const RETRY_MILLISECONDS = 1000;

export async function jobView(left, id) {
  const job = await get(`jobs/${id}`);
  const body = panel();
  follow(job, body, left).catch((error) => fill(body, errorText(error.message)));
  return narrow(heading(titleOf(job), `Submitted ${moment(job.created_at)}`), body);
}

async function follow(job, body, left) {
  const progress = progressParts(job);
  fill(body, progress.elements);
  while (!job.finished_at) {
    progress.show(job);
    try {
      job = await get(`jobs/${job.id}`, { headers: { Prefer: `wait=${WAIT_SECONDS}` }, signal: left });
    } catch (error) {
      if (!error.passing) throw error;
      progress.say("Lost touch with the server. Still trying; the job is safe.");
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
  if (left.aborted) return;
  if (job.model) return location.replace(`#/models/${job.model.id}`);
  fill(body, ending(job));
  body.querySelector("h2").focus();
}

function progressParts({ id, kind }) {
  const status = h("p", { role: "status" });
  const bar = h("progress", { "aria-label": "Progress" });
  const errors = errorBox();
  const cancel = button(
    "Cancel",
    errors.guard(() => call("POST", `jobs/${id}/cancel`)),
  );
  const say = (text) => (status.textContent = text);

  function show(job) {
    if (job.status === "queued") {
      bar.removeAttribute("value");
      say("Waiting for a worker…");
    } else {
      bar.value = job.progress;
      say(`${Math.floor(100 * job.progress)}% done`);
    }
  }

  const title = h("h2", {}, kind === "fit" ? "Finding segments" : "Labelling rows");
  const note = muted("You can leave this page. The job goes on, and History lists it.");
  return { elements: [title, bar, status, note, errors.element, actions(cancel)], show, say };
}

function ending(job) {
  const title = (text) => h("h2", { tabindex: -1 }, text);
  const adjust =
    job.kind === "fit" &&
    job.dataset_id &&
    linkButton("Back to the settings", `#/datasets/${job.dataset_id}`, "primary");
  const onward = actions(adjust, linkButton("Start again", "#/"));
  if (job.status === "failed") return [title("The job failed"), errorText(reworded(job.error.detail)), onward];
  if (job.status === "canceled") return [title("The job was canceled"), muted("It left no result."), onward];
  if (job.kind === "fit") return [title("The job succeeded"), muted("Its model has since been deleted."), onward];
  return [title("The rows are labelled"), ...scoring(job)];
}

function scoring({ id, drift, warnings }) {
  const errors = errorBox();
  const save = errors.guard(() => download(`jobs/${id}/labels`, { format: "csv" }, "labels.csv"));
  const moved = drift.columns.map(({ column }) => column).join(", ") || "the sizes of the segments";
  return [
    drift.detected
      ? notice(`They differ from the training rows in ${moved}. Consider a refit.`)
      : muted("They look like the training rows."),
    ...warnings.map(({ message }) => notice(message)),
    errors.element,
    actions(button("Download labels", save, "primary")),
  ];
}
