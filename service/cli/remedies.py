"""Advice in terms of flags, quoted so that it can be pasted into a shell."""

import csv
import io
import shlex
from collections.abc import Sequence

from service.advice import Dialect


def _flag(name: str, columns: Sequence[str], setting: str = "") -> str:
    listed = io.StringIO()
    csv.writer(listed, lineterminator="").writerow(columns)
    value = listed.getvalue() + setting
    return f"{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


IN_FLAGS = Dialect(
    log=lambda columns: _flag("--log", columns),
    half_weight=lambda column: f": {_flag('--column-weight', [column], '=0.5')}",
    phrases={
        '"scale": "auto"': "--scale auto",
        '"missing": "drop"': "--missing drop",
        '"missing": "impute"': "--missing impute",
        "put it in exclude": "name it in --exclude",
        "or another scale": "or another --scale",
        ", or pca,": ", or --pca,",
        "raise max_iter": "raise --max-iter",
        "to use in features": "to use in --features",
        "upload with header=false": "run with --no-header",
        "upload with header=true": "run with --header",
        "upload with decimal=. or decimal=,": "run with --decimal . or --decimal ,",
        "upload with another decimal": "run with another --decimal",
        **{f"upload with {name} set": f"run with --{name} set" for name in ("null", "encoding", "separator")},
    },
)
