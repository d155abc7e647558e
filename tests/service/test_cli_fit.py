"""`centroidal fit`, run in this process. What only a whole process shows is in test_cli_process.py."""

import json
import re
import shlex
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from service.cli import fit, parser
from service.cli.terminal import width_of
from tests.client.samples import CUSTOMERS, SEGMENT_SIZES


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        with ExitStack() as cleanup:
            status = fit.run(parser().parse_args(["fit", *map(str, arguments)]), cleanup)
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_it_gives_what_the_server_gives(run, server, tmp_path):
    printed = json.loads(run(CUSTOMERS, "--log", "order_value", "--json", "--out", "new/out").out)
    dataset = server.upload(CUSTOMERS.read_bytes())
    served = server.fit(dataset_id=dataset["id"], columns={"order_value": {"transform": "log"}})
    out, route = tmp_path / "new/out", f"/v1/models/{served['id']}"
    assert printed["model"].items() <= served.items()
    assert printed["model"] == json.loads((out / "model.json").read_text())
    assert printed["report"] == json.loads((out / "report.json").read_text()) == server.get(f"{route}/report")
    assert (out / "labels.csv").read_bytes() == server.http.get(f"{route}/labels?format=csv").content
    assert "customers.csv" in (out / "report.html").read_text()
    assert len(contents(tmp_path)) == 6


def test_the_summary_shows_segments_centroids_and_what_was_left_out(run):
    lines = run(CUSTOMERS).out.splitlines()
    assert lines[0].startswith("4 segments in 300 rows")
    top = next(number for number, line in enumerate(lines) if line.split()[:2] == ["id", "segment"])
    assert [int(line.split()[-3]) for line in lines[top + 1 : top + 5]] == SEGMENT_SIZES
    assert "days_since_order" in lines[lines.index("Centroids") + 1]
    assert any("joined" in line for line in lines[lines.index("Columns left out") :])


def test_warnings_are_shown(run):
    arguments = CUSTOMERS, "-k", 9, "--max-iter", 1, "--scale", "none"
    said = " ".join(run(*arguments).out.split())
    assert "Rows were still moving" in said
    assert "Raise --max-iter." in said


def test_the_advice_on_skewed_columns_can_be_pasted_into_a_shell(run):
    names = ["-net, in $(k)", 'it\'s "spend"']
    amounts = np.random.default_rng(0).lognormal(sigma=1.5, size=(500, 2))
    pl.DataFrame(amounts, schema=names).write_parquet("skewed.parquet")
    advice = re.search(r"are heavily skewed.*? Try (--log.*?')\. ", " ".join(run("skewed.parquet").out.split()))[1]
    model = json.loads(run("skewed.parquet", *shlex.split(advice), "--json").out)["model"]
    assert [model["options"]["columns"][name]["transform"] for name in names] == ["log", "log"]


def test_guesses_about_the_file_are_told(run, tmp_path):
    (tmp_path / "titled.csv").write_text("Sales report\n\na,b\n1,2\n3,5\n8,9\n")
    (tmp_path / "bare.csv").write_text("1,2\n3,5\n8,9\n")
    assert "Skipped 1 line of titles, totals or notes: 1." in run("titled.csv").out
    assert "no header" in run("bare.csv").out
    assert "How the file was read" not in run(CUSTOMERS).out


@pytest.mark.parametrize("k", [1, 3])
def test_wide_tables_and_long_names_fit_the_terminal(run, k):
    rows = range(30)
    columns = {f"年収{'の長い名前' * (n % 9)}{n}": [(row * (n + 3)) % 31 + 0.5 for row in rows] for n in range(25)}
    pl.DataFrame(columns).write_csv("wide.csv")
    tables = run("wide.csv", "-k", k).out.partition("Warnings")[0]
    assert max(map(width_of, tables.splitlines())) <= 80
    assert "more columns" in tables


def test_a_files_text_cannot_control_the_terminal(run):
    levels = ["\x1b]0;title\x07", "\x9b31m\u202eevil"] * 10
    table = {"\x1b[2Jspend": [1.5, 9.5] * 10, "plan": levels, "same\x1b[8m": [1] * 20}
    pl.DataFrame(table).write_parquet("odd.parquet")
    summary, refusal = run("odd.parquet", "-k", 2).out, run("odd.parquet", "--features", "\x1b[5m").err
    assert "\\x1b[2Jspend" in summary
    assert "\\x1b[5m" in refusal
    for text in summary, refusal, run("odd.parquet", "-k", 2, "--json").out, run("gone\x1b[1m.csv").err:
        assert text.replace("\n", "").isprintable()


def test_a_refit_keeps_options_and_names_and_follows_ids(run, tmp_path):
    customers = pl.read_csv(CUSTOMERS).with_columns(customer_id="=" + pl.col("customer_id"))
    customers.head(280).write_csv("january.csv")
    customers.tail(290).reverse().write_csv("february.csv")
    run("january.csv", "-k", 4, "--exclude", "age", "--id-column", "customer_id", "--out", "out")
    model = json.loads((tmp_path / "out/model.json").read_text())
    model["clusters"][3] |= {"name": "Champions", "renamed": True}
    (tmp_path / "out/model.json").write_text(json.dumps(model))

    refit = json.loads(run("february.csv", "--previous", "out", "--out", "out", "--json").out)
    assert refit["model"]["features"] == model["features"]
    assert refit["model"]["clusters"][3]["name"] == "Champions"
    moves = refit["report"]["migration"]
    assert sum(move["rows"] for move in moves if move["from"] is None) == 20
    assert sum(move["rows"] for move in moves if move["to"] is None) == 10

    (tmp_path / "out/labels.csv").unlink()
    assert json.loads(run("january.csv", "--previous", "out", "--json").out)["report"]["migration_basis"] == "scored"
    assert "4: appeared" in run("january.csv", "--previous", "out", "-k", 5).out


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["absent.csv"], 1, "absent.csv: No such file"),
        (["kept"], 1, "kept: Is a directory"),
        (["kept/model.json", "--out", "new/out"], 1, "[empty_table]"),
        ([CUSTOMERS, "--features", "income", "--out", "kept"], 1, "[unknown_column]"),
        ([CUSTOMERS, "--previous", "kept"], 1, "is not a model"),
        ([CUSTOMERS, "--previous", "absent"], 1, "absent/model.json: No such file"),
        ([CUSTOMERS, "--out", "kept/model.json"], 1, "kept/model.json: Not a directory"),
        (["kept/labels.csv", "--out", "kept"], 1, "is the input"),
        (["link.csv", "--out", "kept"], 1, "is the input"),
        ([CUSTOMERS, "--max-iter", 0], 2, "--max-iter"),
        ([CUSTOMERS, "-k", "9-3"], 2, "min (9) is above max (3)"),
        ([CUSTOMERS, "--encoding", "klingon"], 2, "--encoding"),
    ],
)
def test_a_failure_is_one_line_and_changes_no_file(run, tmp_path, arguments, status, words):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept/model.json").touch()
    (tmp_path / "link.csv").symlink_to(shutil.copy(CUSTOMERS, tmp_path / "kept/labels.csv"))
    before = contents(tmp_path)
    done = run(*arguments)
    assert (done.status, done.out) == (status, "")
    assert words in done.err.splitlines()[-1]
    assert contents(tmp_path) == before
