// Numbers, dates and names, as the page writes them.

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const titleOf = (thing) => thing.name ?? thing.id;
export const withoutExtension = (name) => name.replace(/(?<=.)(\.[a-z]{3,7})?(\.gz)?$/i, "");

/** A file's name, cut to what the API takes as a name. */
export function asName(text) {
  return [...text.replace(/\p{Cc}/gu, " ").trim()].slice(0, 200).join("") || null;
}
