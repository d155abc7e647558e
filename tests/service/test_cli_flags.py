import shlex
import subprocess
import sys
from importlib.metadata import version
from typing import get_args

import pytest

from engine.options import ColumnOptions, FitOptions, KRange, Metric, Missing, Scale
from engine.tables import ReadOptions
from service.cli import parser
from service.cli.fit import options_of

EVERY_FLAG = """-k 2 --features 'a, b,"c,d"' --features e --exclude f --id-column id --weight-column w --missing drop
    --scale minmax --pca 2 --metric cosine --init '[[1, 2], [3, 4]]' --restarts 3 --max-iter 4 --tol 0 --seed 5 --trace
    --numeric a --categorical b --log a,e --clip a=0.01,0.99 --column-weight a=2
    --no-header --separator tab --decimal , --encoding cp1251 --sheet 2 --null -999 --null n/a"""


def parsed(kind, flags):
    return options_of(kind, parser().parse_args(["fit", "table.csv", *shlex.split(flags)]))


def test_every_option_has_a_flag():
    options = parsed(FitOptions, EVERY_FLAG)
    assert options.model_fields_set == set(FitOptions.model_fields)
    assert options.columns["a"].model_fields_set == set(ColumnOptions.model_fields)
    assert parsed(ReadOptions, EVERY_FLAG).model_fields_set == set(ReadOptions.model_fields)


def test_flags_keep_their_values():
    options = parsed(FitOptions, EVERY_FLAG)
    assert options.features == ["a", "b", "c,d", "e"]
    assert options.columns == {
        "a": ColumnOptions(type="numeric", transform="log", clip=(0.01, 0.99), weight=2),
        "b": ColumnOptions(type="categorical"),
        "e": ColumnOptions(transform="log"),
    }
    assert parsed(ReadOptions, EVERY_FLAG).null == ["-999", "n/a"]


@pytest.mark.parametrize(("field", "choices"), [("missing", Missing), ("scale", Scale), ("metric", Metric)])
def test_every_choice_is_offered(field, choices):
    for choice in get_args(choices):
        assert getattr(parsed(FitOptions, f"--{field} {choice}"), field) == choice


def test_flags_that_are_left_out_stay_unset_for_a_refit_to_inherit():
    assert parsed(FitOptions, "--json").model_fields_set == set()


@pytest.mark.parametrize(("text", "k"), [("7", 7), ("auto", "auto"), ("3-20", KRange(min=3, max=20))])
def test_k_is_a_number_a_range_or_auto(text, k):
    assert parsed(FitOptions, f"-k {text}").k == k


@pytest.mark.parametrize("flags", ["-k many", "--clip a=0.1", "--column-weight 2", "--init '[1,'", "--feat a"])
def test_a_malformed_flag_is_a_usage_error(flags, capsys):
    with pytest.raises(SystemExit) as raised:
        parsed(FitOptions, flags)
    assert raised.value.code == 2
    assert flags.split()[0] in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--help"], "serve"), (["fit", "--help"], "--previous"), (["--version"], f"centroidal {version('centroidal')}")],
)
def test_help_and_version_load_no_engine(arguments, words):
    command = [sys.executable, "-X", "importtime", "-c", "from service.cli import main; main()", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert words in done.stdout
    assert imported & {"service.cli", "engine", "numpy", "pydantic"} == {"service.cli"}
