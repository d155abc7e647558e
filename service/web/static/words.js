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

// A refusal's remedy names the API's fields, and the page has controls instead.
const REMEDIES = [
  [/upload with null set to it/i, "list it under “Also means missing”"],
  [/upload with separator set/i, "set the separator"],
  [/upload with encoding set/i, "set the encoding"],
  [/upload with header=false/i, "set “First row” to “Data”"],
  [/upload with header=true/i, "set “First row” to “Column names”"],
  [/upload with decimal=\. or decimal=,/i, "set the decimal mark"],
  [/upload with another decimal/i, "set another decimal mark"],
  [/exclude the column/i, "untick the column"],
  [/name the ones to use in features/i, "tick the ones to use"],
  [/, and missing is "error"\. Fill the gap, or use "impute"/, ". Fill the gap, or change “Missing values”"],
  [/lower k(, restarts or max_iter)?(?=\.)/i, "ask for fewer segments"],
];

export function reworded(detail) {
  const inSameCase = (ours) => (theirs) => (/^[A-Z]/.test(theirs) ? capitalised(ours) : ours);
  return REMEDIES.reduce((text, [theirs, ours]) => text.replace(theirs, inSameCase(ours)), detail);
}
