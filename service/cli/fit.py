"""`centroidal fit`: the worker's pipeline, from a file to the terminal and a folder."""

import json
import shutil
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from engine.errors import Refusal
from engine.options import FitOptions
from engine.pipeline import Fitted, fit_table
from engine.tables import ReadAs, ReadOptions, Table, convert, open_table
from service.cli.endings import EXIT_FAILED, EXIT_USAGE
from service.cli.remedies import IN_FLAGS
from service.cli.results import ResultsFolder, read_previous
from service.cli.summary import summary
from service.cli.terminal import ProgressBar, inert, show
from service.settings import read_settings
from worker.warmup import warm_up

Options = TypeVar("Options", bound=BaseModel)

STANDARD_INPUT = Path("-")


def run(given: Namespace, cleanup: ExitStack) -> int:
    """Returns the exit status. Whatever must not outlive the command goes on `cleanup`."""
    try:
        fitted, read_as = _fit(given, cleanup)
        show(_as_json(fitted) if given.json else summary(fitted, read_as, given.out))
    except ValidationError as error:
        return _complain(_in_terms_of_flags(error), EXIT_USAGE)
    except Refusal as error:
        return _complain(f"{IN_FLAGS.reworded(error.detail)} [{error.code}]", EXIT_FAILED)
    except OSError as error:
        return _complain(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))), EXIT_FAILED)
    return 0


def options_of(kind: type[Options], given: Namespace) -> Options:
    return kind(**{name: value for name, value in vars(given).items() if name in kind.model_fields})


def _fit(given: Namespace, cleanup: ExitStack) -> tuple[Fitted, ReadAs]:
    settings = read_settings()
    options, reading = options_of(FitOptions, given), options_of(ReadOptions, given)
    previous = read_previous(given.previous) if given.previous else None
    source = Path("/dev/stdin") if given.file == STANDARD_INPUT else given.file
    folder = ResultsFolder(given.out, source, cleanup) if given.out else None
    with cleanup.enter_context(ProgressBar()) as progress:
        progress("read", 0)
        table = _read(given.file, reading, Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        if previous:
            options = options.inheriting(previous.model.options, table.names)
        progress.clear()
        warm_up(settings.threads, announce=True)
        fitted = fit_table(table, options, previous, memory=settings.worker_memory, on_stage=progress)
        if folder:
            progress("write", 0.97)
            folder.write(fitted, inert(given.name or source.name))
    return fitted, table.read_as


def _read(file: Path, options: ReadOptions, scratch: Path) -> Table:
    """Parsed in batches into a mapped file, as an upload is, so that the text needn't fit in memory."""
    if file == STANDARD_INPUT or not file.is_file():  # Parsing takes several passes, which a pipe can't give.
        stream = nullcontext(sys.stdin.buffer) if file == STANDARD_INPUT else file.open("rb")
        file = scratch / "input"
        with stream as content, file.open("wb") as copy:
            shutil.copyfileobj(content, copy)
    return open_table(scratch / "table", convert(file, scratch / "table", options))


def _as_json(fitted: Fitted) -> str:
    parts = {"model": fitted.model, "report": fitted.findings.report}
    return json.dumps({name: part.model_dump(mode="json") for name, part in parts.items()}, indent=2)


def _in_terms_of_flags(error: ValidationError) -> str:
    from service.problems import invalid  # It loads the web framework, which a good run does without.

    def flagged(field: object = None, *rest: object) -> tuple[object, ...]:
        return rest if field in (None, "columns") else (f"--{field}".replace("_", "-"), *rest)

    return invalid([{**fault, "loc": flagged(*fault["loc"])} for fault in error.errors()]).detail


def _complain(message: str, status: int) -> int:
    print(f"centroidal: {inert(message)}", file=sys.stderr)
    return status
