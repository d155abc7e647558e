import gzip
import unicodedata

import pytest

from tests.engine.tables.samples import CELLS, CLEAN, cells, labels, numbers, read, refusal

EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line) + "\n" for line in text.splitlines())


SAME_TABLE = {
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "DOS end-of-file mark": CLEAN + "\x1a",
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "Windows-1252 of the other parity": (CLEAN + "\n").encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234").replace("5000", "5.000"),
    "thousands spaces": EUROPEAN.replace("1234", "1\xa0234").replace("5000", "5 000"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("5000.75", '"5,000.75"'),
    "single spaces": CLEAN.replace(",", " "),
    "aligned spaces": each_line("  {}  ", CLEAN.replace(",", "    ")),
    "aligned spaces with decimal commas": EUROPEAN.replace(";", "  "),
    "sep line": "sep=;\n" + EUROPEAN,
    "all quoted": each_line('"{}"', CLEAN.replace(",", '","')),
    "spaces before quotes": each_line('"{}"', CLEAN.replace(",", '", "')),
    "spaces around cells": CLEAN.replace(",", " , "),
    "double spacing": CLEAN.replace("\n", "\n\n"),
    "a line of spaces": CLEAN.replace("\n009", "\n   \n009"),
    "rows of bare separators": CLEAN.replace("\n009", "\n,,,\n009") + ",,,\n,,\n",
    "empty columns around": each_line(",{},,"),
    "a separator after each row but the header": HEADER + "\n" + each_line("{},", BODY),
    "a separator after the header alone": HEADER + ",\n" + BODY,
    "title": "Customer export\n\n" + CLEAN,
    "title with a comma": "Customers, all regions\n" + EUROPEAN,
    "padded title": "Customer export,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-01-31\nRows:,4\nBy:,Ann\n\n" + CLEAN,
    "padded export details": "Exported,2024-01-31,,\nRows,4,,\n" + CLEAN,
    "comments": "# made by a tool, version 2, on a Monday, at noon\n# do not edit\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "group names": "Customer,,Activity,\n" + CLEAN,
    "repeated group names": "Customer,Customer,Activity,Activity\n" + CLEAN,
    "units": HEADER + "\n,,EUR,(count)\n" + BODY,
    "repeated header": CLEAN.replace("\n009", f"\n{HEADER}\n009"),
    "totals": CLEAN + "Total,,6263,16\n",
    "totals without a label": CLEAN + ",,6263,16\n",
    "totals and averages": CLEAN + ",Total,6263,16\n,Average,1565.75,4\n",
    "averages": CLEAN + "Average,,1565.8,4\n",
    "joined with byte-order marks": "\ufeff" + CLEAN.replace("\n009", f"\n\ufeff{HEADER}\n009"),
    "totals on top": HEADER + "\nTotal,,6263,16\n" + BODY,
    "subtotals": CLEAN.replace("\n009", "\nSubtotal,,1254.75,7\n009") + "Subtotal,,5008.25,9\nTotal,,6263,16\n",
    "a row of dashes for units": HEADER + "\n,,-,-\n" + BODY,
    "padding with NUL": CLEAN.replace("Köln", "Köln\0"),
    "a note": CLEAN + "\nSource: the shop, all rights reserved\n",
    "a padded note": CLEAN + ",,,\nSource: the shop,,,\n",
    "a code fence": "```csv\n" + CLEAN + "```\n",
    "Markdown": each_line("| {} |", (HEADER + "\n---,---,---,---\n" + BODY).replace(",", " | ")),
    "psql": (HEADER + "\n---+---+---+---\n" + BODY).replace(",", " | ") + "(4 rows)\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_a_file_as_really_saved_reads_like_the_clean_one(form, upload):
    assert cells(upload(SAME_TABLE[form])) == CELLS


def test_read_as_tells_how_the_file_was_taken():
    read_as = read(gzip.compress(("Export\n\n" + EUROPEAN + ";;;\nTotal;;6263;16\n").encode("cp1252"))).read_as
    assert (read_as.format, read_as.compression, read_as.encoding) == ("csv", "gzip", "cp1252")
    assert (read_as.separator, read_as.decimal, read_as.header) == (";", ",", True)
    assert (read_as.skipped_lines, read_as.empty_rows) == ([1, 9], 1)


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("1,2\n3,4\n", {"x0": [1, 3], "x1": [2, 4]}),
        ("1,5;2,5\n3,5;4,5\n", {"x0": [1.5, 3.5], "x1": [2.5, 4.5]}),
        ("5.1,setosa\n", {"x0": [5.1], "x1": ["setosa"]}),
        ("1,,\n2,3,4\n5,6,7\n", {"x0": [1, 2, 5], "x1": [None, 3, 6], "x2": [None, 4, 7]}),
        ("?,a\n2,b\n3,c\n", {"x0": [None, 2, 3], "x1": ["a", "b", "c"]}),
        ("red,s\nblue,m\nred,l\n", {"x0": ["red", "blue", "red"], "x1": ["s", "m", "l"]}),
        ("Points\n1.5,2\n3.5,4\n", {"x0": [1.5, 3.5], "x1": [2, 4]}),
        ("2 3\n1 2 3\n4 5 6\n", {"x0": [1, 4], "x1": [2, 5], "x2": [3, 6]}),
        ("0,1,2\n3,4,5\n", {"x0": [0, 3], "x1": [1, 4], "x2": [2, 5]}),
        ("0,1\n0.5,1.5\n2.5,3.5\n", {"0": [0.5, 2.5], "1": [1.5, 3.5]}),
        ("land,2019,2020\nFR,1,2\nDE,3,4\n", {"land": ["FR", "DE"], "2019": [1, 3], "2020": [2, 4]}),
        ("FR,2019,2020\nDE,2001,2002\n", {"x0": ["FR", "DE"], "x1": [2019, 2001], "x2": [2020, 2002]}),
        ("colour,size\nred,s\nblue,m\n", {"colour": ["red", "blue"], "size": ["s", "m"]}),
        (",a\n0,5\n1,6\n", {"x0": [0, 1], "a": [5, 6]}),
        ('"a" "b"\n"1" 5 "x y"\n"2" 6 "z"\n', {"x0": [1, 2], "a": [5, 6], "b": ["x y", "z"]}),
        ("a,a,,a_2\n1,2,3,4\n", {"a": [1], "a_3": [2], "x2": [3], "a_2": [4]}),
        ('"total\nspend",b\n1,2\n', {"total spend": [1], "b": [2]}),
        ("a,b,c\n1,,2\n", {"a": [1], "b": [None], "c": [2]}),
        ("[id],[v]\n1,2\n", {"[id]": [1], "[v]": [2]}),
        ("Name:,Ann\nYear:,2024\n\nk,v\na,1\nb,2\n", {"k": ["a", "b"], "v": [1, 2]}),
        ("Report,Sales\nYear,2024\n\na,b\n1,2\n3,4\n5,6\n", {"a": [1, 3, 5], "b": [2, 4, 6]}),
        ("firm,v\nBP,1\nShell,5\nTotal,2\n", {"firm": ["BP", "Shell", "Total"], "v": [1, 5, 2]}),
        ("mood,v\nKind,1\nCalm,5\nMean,2\n", {"mood": ["Kind", "Calm", "Mean"], "v": [1, 5, 2]}),
        ("city      n\nNew York  1\nRome      2\n", {"city": ["New York", "Rome"], "n": [1, 2]}),
        ("Doe, J;1,5\nRoe, K;2,5\n", {"x0": ["Doe, J", "Roe, K"], "x1": [1.5, 2.5]}),
        ("n,home town\n2,5 Main St\n3,7 High St\n", {"n": [2, 3], "home town": ["5 Main St", "7 High St"]}),
        ("x y\n1.5 2\n 3   4\n5\t6\n", {"x": [1.5, 3, 5], "y": [2, 4, 6]}),
        ("a,b,,\n1,2,3,4\n5,6,7,9\n", {"a": [1, 5], "b": [2, 6], "x2": [3, 7], "x3": [4, 9]}),
        ("id,tags\n1,a|b|c\n2,d|e|f\n", {"id": [1, 2], "tags": ["a|b|c", "d|e|f"]}),
        ('a,b\n1,5" nail\n2,6" nail\n', {"a": [1, 2], "b": ['5" nail', '6" nail']}),
        ('a,b\n1,"x,\n""y"""\n2,\n', {"a": [1, 2], "b": ['x,\n"y"', None]}),
        ("a,b\nx^,1\ny,2\n", {"a": ["x^", "y"], "b": [1, 2]}),
    ],
)
def test_the_header_and_the_cells_are_found(text, table):
    assert cells(read(text)) == table


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("v\n1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("v\n1 234\n12 000\n", [1234, 12000]),
        ("Export\n\nv\n1\n2\n3\n", [1, 2, 3]),
        ("v\n1\n\n3\n\n\n", [1, None, 3]),
        ("v\n\n1\n3\n", [None, 1, 3]),
        ('v\n1\n""\n', [1, None]),
        ("v\n\n1\n\n2\n\n3\n\n", [1, 2, 3]),
        ("v\nNew York\nSan Jose\n", ["New York", "San Jose"]),
        ("v\n12 months\n36 months\n", ["12 months", "36 months"]),
    ],
)
def test_a_single_column_keeps_its_rows_in_place(text, values):
    assert cells(read(text)) == {"v": values}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", ["Line 3", "'c'", "'5'", "separator"]),
        ("a,b\n1,2\n3,4,5\n6,7\n", ["Line 3", "'5'", "separator"]),
        ("a,b\n1,2\n3,4\n5", ["Line 4", "'b'"]),
        ("a,b\n1,2,5\n3,4,5\n", ["Line 2"]),
        ("1,2\n3,4,5\n6,7,8\n9,1,2\n", ["Line 1"]),
        ('a,b\n"x\ny",2\n3\n4,5\n', ["Line 4"]),
        ("a,b\n1,2\nthis is no row\n3,4\n", ["Line 3"]),
        ('a,b\n1,"open\n2,x\n', ["Line 2", "quote"]),
        ('a,b\n1,"open\n2,"x"\n3,y\n', ["Line 2", "quote"]),
        ("1\n2,3\n4,5\n6,7\n", ["Line 1"]),
        ("", ["empty"]),
        ("\n \n", ["no rows"]),
        ("a,b\n", ["no rows", "header=false"]),
        (b"%PDF-1.7\n", ["PDF"]),
        (bytes(range(256)) * 4, ["not a table"]),
        ("<html><table></table></html>", ["HTML"]),
        (gzip.compress(CLEAN.encode())[:-12], ["cut short"]),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(text, words):
    detail = refusal(read, text)
    assert all(word in detail for word in words), detail


def test_a_word_in_the_first_row_of_data_is_not_taken_for_a_heading():
    assert "line 2: 'tbd'" in refusal(read("name,v\nBob,tbd\nAnn,1\nJo,2\n").numbers, ["v"])
    assert "header=true" in refusal(read("tbd,3\n1,2\n4,5\n").numbers, ["x0"])


def test_overrides_settle_what_was_guessed():
    assert cells(read("1,2\n3,4\n", header=True)) == {"1": [3], "2": [4]}
    assert labels(read("a,b\nc,d\n", header=False), "x0") == ["a", "c"]
    assert cells(read("a:b\n1:2\n", separator=":")) == {"a": [1], "b": [2]}
    assert numbers(read("1,5\n2,5\n", separator="tab"), "x0") == [1.5, 2.5]
    assert labels(read("имя,n\nШля,1\n".encode("cp1251"), encoding="cp1251"), "имя") == ["Шля"]
    assert "Line 2 is not utf-8" in refusal(read, CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("options", [{"separator": "ab"}, {"separator": '"'}, {"encoding": "hex"}, {"decimal": ";"}])
def test_a_senseless_override_is_invalid(options):
    with pytest.raises(ValueError, match="validation error"):
        read(CLEAN, **options)


def test_expected_names_find_the_header_of_a_tiny_body():
    assert cells(read("2019,2020\n2001,2002\n", expected=["2019", "2020"])) == {"2019": [2001], "2020": [2002]}
    assert cells(read("a,b\n,\nNA,x\n", expected=["a", "b"])) == {"a": [None], "b": ["x"]}
    assert cells(read("red,s\n", expected=["colour", "size"])) == {"x0": ["red"], "x1": ["s"]}
    assert cells(read("1,2,\n", expected=["a", "b", "c"])) == {"x0": [1], "x1": [2], "x2": [None]}


def test_an_accent_far_into_a_file_decides_its_encoding():
    text = "n,city\n" + "1,Rome\n" * 12_000 + "2,Köln\n"
    for encoding in "utf-8", "cp1252":
        assert read(text.encode(encoding)).levels("city").values == ["Rome", "Köln"]


def test_a_declared_separator_beyond_ascii_is_named():
    assert "Line 1 sets the separator '§'" in refusal(read, "sep=§\na§b\n1§2\n")
