"""The folder that `--out` writes and `--previous` reads."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl
from pydantic import ValidationError

from engine.errors import InvalidInput
from engine.pipeline import Fitted
from engine.segments.labels import FORMULA, as_csv, as_file, presented
from engine.segments.lineage import Previous
from engine.segments.model import Model
from service.cli.endings import uninterrupted

FILES = MODEL, LABELS, REPORT, PAGE = "model.json", "labels.csv", "report.json", "report.html"
ROWS_AT_A_TIME = 500_000


class ResultsFolder:
    """Made before the fit, so that a folder that can't be written costs no wait. Only `write` changes it."""

    def __init__(self, folder: Path, source: Path, cleanup: ExitStack) -> None:
        self._folder = folder
        for target in (folder / name for name in FILES):
            if target.is_dir() or (target.exists() and source.exists() and target.samefile(source)):
                what = "a folder" if target.is_dir() else "the input"
                raise InvalidInput("output_in_the_way", f"{target} is {what}. Choose another --out.")
        # On the same file system as the folder, so that a rename can put each file in place.
        nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
        try:
            self._staging = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix=".centroidal-", dir=nearest)))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(folder)) from None

    def write(self, fitted: Fitted, title: str) -> None:
        from service.web.report import render_report  # The plotting library is slow to import.

        model = fitted.model
        labels = as_file(presented(fitted.labels, model.names), model.preparation.id_column)
        self._stage(LABELS, as_csv(labels.iter_slices(ROWS_AT_A_TIME)))
        self._stage(PAGE, [render_report(model, fitted.findings, title).encode()])
        for name, document in (MODEL, model), (REPORT, fitted.findings.report):
            self._stage(name, [document.model_dump_json(indent=2).encode(), b"\n"])
        with uninterrupted():
            self._folder.mkdir(parents=True, exist_ok=True)
            for name in reversed(FILES):  # The model comes last: where it is new, so is the rest.
                (self._staging / name).replace(self._folder / name)

    def _stage(self, name: str, content: Iterable[bytes]) -> None:
        with (self._staging / name).open("wb") as file:
            file.writelines(content)
            file.flush()
            os.fsync(file.fileno())


def read_previous(folder: Path) -> Previous:
    try:
        model = Model.model_validate_json((folder / MODEL).read_bytes())
    except ValidationError:
        detail = f"{folder / MODEL} is not a model. Give --previous the folder that an earlier --out wrote."
        raise InvalidInput("not_a_model", detail) from None
    return Previous(model, partial(_read_labels, folder / LABELS))


def _read_labels(path: Path) -> pl.DataFrame:
    """Without usable labels, one null id makes the refit score its rows with the previous model instead."""
    unescaped = pl.first().str.strip_prefix("'")
    ids = pl.when(unescaped.str.contains(FORMULA)).then(unescaped).otherwise(pl.first())
    try:
        labels = pl.read_csv(path.absolute(), infer_schema=False, glob=False)
        return labels.select(id=ids, cluster=pl.col("cluster").cast(pl.Int32))
    except (OSError, pl.exceptions.PolarsError):
        return pl.DataFrame({"id": [None], "cluster": [None]})
