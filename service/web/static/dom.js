// Building the page. Strings only ever become text nodes and attribute values, so users' text stays text.

/** An element. `on…` properties are listeners; null and false attributes and children are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(isPresent));
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

export const stack = (...children) => h("div", { class: "stack" }, ...children);
export const narrow = (...children) => h("div", { class: "stack narrow" }, ...children);
export const panel = (...children) => h("section", { class: "panel stack" }, ...children);
export const actions = (...children) => h("div", { class: "actions" }, ...children);
export const muted = (...children) => h("p", { class: "muted" }, ...children);
export const notice = (...children) => h("p", { class: "notice" }, ...children);
export const linkButton = (label, href, kind = "") => h("a", { class: `button ${kind}`, href }, label);
export const button = (label, onclick, kind = null) => h("button", { type: "button", class: kind, onclick }, label);
export const submitButton = (label, kind = "primary") => h("button", { class: kind }, label);
export const field = (label, control) => h("label", { class: "field" }, label, control);
export const fields = (...children) => h("div", { class: "fields" }, ...children);
export const disclosure = (summary, ...children) => h("details", {}, h("summary", {}, summary), stack(...children));

export function heading(title, subtitle, ...buttons) {
  const words = h("div", { class: "stack tight" }, h("h1", { tabindex: -1 }, title), subtitle && muted(subtitle));
  return h("header", { class: "heading" }, words, buttons.length > 0 && actions(...buttons));
}

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen = "") {
  return h(
    "select",
    {},
    choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

export function table(columns, body, kind) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map((column) => h("th", { scope: "col" }, column)),
    ),
  );
  return h("div", { class: `scroll ${kind}` }, h("table", {}, head, body));
}

export function row(header, ...cells) {
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, header),
    cells.map((cell) => h("td", {}, cell)),
  );
}

/** `labels` maps the last part of each tab's address to its text. */
export function tabs(base, labels, current) {
  const tab = ([part, label]) => h("a", { href: `${base}/${part}`, "aria-current": part === current && "page" }, label);
  return h("nav", { class: "tabs", "aria-label": "Sections" }, Object.entries(labels).map(tab));
}

/** A segment's id, in the colour that the report gives it. */
export function badge(model, id) {
  const tones = 10;
  return h("span", { class: `badge tone-${model.clusters.findIndex((cluster) => cluster.id === id) % tones}` }, id);
}

/** In a narrow place, `order_value` then wraps between its words. */
export function breakable(name) {
  const words = name.split(/(?<=_)/).flatMap((word) => [word, h("wbr")]);
  return h("bdi", {}, words);
}

export const errorText = (message) => h("p", { class: "error", role: "alert" }, message);

/** A place for errors, and a way to make listeners whose failures show there. */
export function errorBox() {
  const element = h("p", { class: "error live", role: "alert" });
  const guard = (work) => async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    if (control.ariaDisabled) return;
    control.ariaDisabled = "true"; // Unlike `disabled`, this keeps the keyboard's focus where it is.
    element.textContent = "";
    try {
      await work();
    } catch (error) {
      element.textContent = error.message;
      element.scrollIntoView({ block: "nearest" });
    } finally {
      control.ariaDisabled = null;
    }
  };
  return { element, guard };
}
