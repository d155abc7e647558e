"""The flags of `centroidal fit`. Each lands under the name of its field in FitOptions or ReadOptions."""

import argparse
import csv
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

EPILOG = """COLS is a list of names with commas between them; put a name that holds a comma in double quotes.
Exit status: 0 on success, 1 if the data or a file can't be used, 2 for a mistake in the options."""

ByColumn = dict[str, dict[str, object]]


def add_to(parser: argparse.ArgumentParser) -> None:
    formats = "CSV, Excel, Parquet, Arrow, JSON, JSON Lines or .npy, plain or gzipped; - is standard input"
    parser.add_argument("file", type=Path, metavar="FILE", help=formats)
    for title, add_flags in {"results": _results, "columns": _columns, "search": _search, "reading": _reading}.items():
        add_flags(parser.add_argument_group(title).add_argument)


def _results(flag: Callable[..., object]) -> None:
    files = "model.json, labels.csv, report.json and report.html"
    flag("-o", "--out", type=Path, default=None, metavar="DIR", help=f"write {files} here")
    flag("--json", action="store_true", default=False, help="print the model and the report as JSON")
    flag("--name", default=None, help="the report's title (the file's name)")
    about = "refit the model in an earlier --out: its options are the defaults, and its ids and names carry over"
    flag("--previous", type=Path, default=None, metavar="DIR", help=about)


def _columns(flag: Callable[..., object]) -> None:
    names = {"type": _names, "action": "extend", "metavar": "COLS"}
    flag("--features", **names, help="cluster on these (numbers, and categories with few levels)")
    flag("--exclude", **names, help="keep these out of the automatic choice")
    flag("--id-column", metavar="COL", help="goes with the labels (found by name or content)")
    flag("--weight-column", metavar="COL", help="row weights: a weight of 3 counts as three copies")
    flag("--missing", choices=["impute", "drop", "error"], help="what to do about gaps (impute)")
    flag("--scale", choices=["auto", "standard", "minmax", "none"], help="(auto, or none with the cosine metric)")
    flag("--pca", type=int, metavar="N", help="cluster on N principal components")

    merged = {"dest": "columns", "action": _MergeByColumn}
    flag("--numeric", **merged, type=_each(type="numeric"), metavar="COLS", help="take these as numbers")
    flag("--categorical", **merged, type=_each(type="categorical"), metavar="COLS", help="take these as categories")
    flag("--log", **merged, type=_each(transform="log"), metavar="COLS", help="take the logarithm of these")
    flag("--clip", **merged, type=_clip, metavar="COLS=LOW,HIGH", help="pull in values beyond two quantiles")
    flag("--column-weight", **merged, type=_weight, metavar="COLS=W", help="multiply these by W, after scaling")


def _search(flag: Callable[..., object]) -> None:
    flag("-k", "--k", type=_k, help="a number of clusters, a range such as 2-20, or auto (auto: 2-10)")
    flag("--metric", choices=["euclidean", "cosine"], help="cosine suits embeddings (euclidean)")
    flag("--init", type=_init, help="k-means++, random, or starting centroids as JSON rows (k-means++)")
    flag("--restarts", type=int, metavar="N", help="the effort spent on finding the best clusters (10)")
    flag("--max-iter", type=int, metavar="N", help="the most iterations in one run (300)")
    flag("--tol", type=float, help="a relative tolerance; 0 runs until no row moves")
    flag("--seed", type=int, metavar="N", help="the same data, options and seed give the same model (0)")
    flag("--trace", action="store_true", help="keep each iteration's table in the report, for small data")


def _reading(flag: Callable[..., object]) -> None:
    flag("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds the column names")
    flag("--separator", metavar="CHAR", help="a character, or comma, semicolon, tab, pipe or space")
    flag("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    flag("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
    flag("--sheet", help="a workbook's sheet, by name or by position from 1")
    flag("--null", action="append", metavar="TEXT", help="one more spelling of a missing cell; repeatable")


class _MergeByColumn(argparse.Action):
    def __call__(self, _: object, given: argparse.Namespace, values: Any, option_string: object = None) -> None:
        columns: ByColumn = vars(given).setdefault(self.dest, {})
        for name, options in values.items():
            columns[name] = columns.get(name, {}) | options


def _names(text: str) -> list[str]:
    return [name for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]


def _each(**options: object) -> Callable[[str], ByColumn]:
    return lambda text: dict.fromkeys(_names(text), options)


def _clip(text: str) -> ByColumn:
    names, quantiles = _assignment(text, "spend=0.01,0.99")
    return _each(clip=quantiles)(names)


def _weight(text: str) -> ByColumn:
    names, (weight,) = _assignment(text, "spend=2")
    return _each(weight=weight)(names)


def _assignment(text: str, example: str) -> tuple[str, list[float]]:
    """The names, and as many numbers as the example has."""
    names, _, numbers = text.rpartition("=")
    try:
        if names and numbers.count(",") == example.count(","):
            return names, [float(number) for number in numbers.split(",")]
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"write it like {example}")


def _k(text: str) -> object:
    if text == "auto":
        return text
    if not (found := re.fullmatch(r"(\d+)(?:(?:-|\.\.)(\d+))?", text)):
        raise argparse.ArgumentTypeError("give a number, a range such as 2-20, or auto")
    return {"min": int(found[1]), "max": int(found[2])} if found[2] else int(text)


def _init(text: str) -> object:
    try:
        return text if text in ("k-means++", "random") else json.loads(text)
    except ValueError:
        raise argparse.ArgumentTypeError("give k-means++, random, or JSON rows such as [[20,200],[60,900]]") from None
