// How a file was read, in words, and the form that overrides it.

import { actions, errorBox, field, fields, h, select, submitButton } from "./dom.js";
import { capitalised, counted } from "./words.js";

const FORMATS = {
  csv: "Text",
  excel: "An Excel workbook",
  parquet: "Parquet",
  arrow: "Arrow",
  json: "JSON",
  jsonl: "JSON Lines",
  npy: "A NumPy array",
};
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes", " ": "spaces" };
const SEPARATOR_CHOICES = Object.entries(SEPARATORS).map(([value, name]) => [value, capitalised(name)]);
const ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "mac_roman", "shift_jis", "gb18030", "euc_kr"];
const MOST_LINES_LISTED = 8;
const AUTOMATIC = ["", "Automatic"];

export function describeReading(readAs) {
  const skipped = readAs.skipped_lines;
  const lines = skipped.slice(0, MOST_LINES_LISTED).join(", ") + (skipped.length > MOST_LINES_LISTED ? ", …" : "");
  const format = [
    FORMATS[readAs.format] + (readAs.encoding ? ` in ${readAs.encoding}` : ""),
    readAs.compression && "gzipped",
    readAs.sheet && `sheet “${readAs.sheet}”`,
    readAs.separator && `separated by ${SEPARATORS[readAs.separator] ?? `“${readAs.separator}”`}`,
    readAs.decimal === "," && "with decimal commas",
  ];
  const sentences = [
    format.filter(Boolean).join(", "),
    readAs.header ? "The file names its columns" : "The file has no header, so its columns are x0, x1 and so on",
    skipped.length && `Skipped ${counted(skipped.length, "line")} of titles, totals or notes (${lines})`,
    readAs.empty_rows && `Left out ${counted(readAs.empty_rows, "empty row")}`,
    readAs.null.length && `Also read as missing: ${readAs.null.join("; ")}`,
  ];
  return `${sentences.filter(Boolean).join(". ")}.`;
}

/** `readAs` is null for a file that was refused, whose format is not known. */
export function overridesForm(overrides, readAs, readAgain, ...extraFields) {
  const suits = (...formats) => !readAs || formats.includes(readAs.format);
  const choose = (name, choices) => select([AUTOMATIC, ...choices], overrides[name]);
  const type = (name, list) => h("input", { value: overrides[name], placeholder: "Automatic", list });
  const sheet = readAs?.sheets
    ? choose(
        "sheet",
        readAs.sheets.map((name) => [name, name]),
      )
    : type("sheet");
  const controls = [
    suits("csv", "excel") && [
      "header",
      "First row",
      choose("header", [
        ["true", "Column names"],
        ["false", "Data"],
      ]),
    ],
    suits("csv") && ["separator", "Separator", choose("separator", SEPARATOR_CHOICES)],
    [
      "decimal",
      "Decimal mark",
      choose("decimal", [
        [".", "Point (1,234.5)"],
        [",", "Comma (1.234,5)"],
      ]),
    ],
    suits("csv") && ["encoding", "Encoding", type("encoding", "encodings")],
    suits("excel") && ["sheet", "Excel sheet", sheet],
  ].filter(Boolean);
  const nulls = h("input", { value: overrides.null?.join("; "), placeholder: "Such as -999; unknown" });

  const errors = errorBox();
  const submit = errors.guard(() =>
    readAgain({
      ...Object.fromEntries(controls.map(([name, , control]) => [name, control.value])),
      null: nulls.value
        .split(";")
        .map((word) => word.trim())
        .filter(Boolean),
    }),
  );
  return h(
    "form",
    { class: "stack", onsubmit: submit },
    fields(
      extraFields,
      controls.map(([, label, control]) => field(label, control)),
      field("Also means missing", nulls),
    ),
    h(
      "datalist",
      { id: "encodings" },
      ENCODINGS.map((value) => h("option", { value })),
    ),
    errors.element,
    actions(submitButton("Read the file again", null)),
  );
}
