"""The export against the stored labels. Set TEST_POSTGRES_URL, with psql on PATH, to run it in PostgreSQL too."""

import os
import subprocess

import duckdb
import numpy as np
import polars as pl
import pytest

from engine.errors import InvalidInput
from engine.segments.sql import as_sql
from tests.tables import PREPARATIONS, fit, labels, messy, month

TABLE = 'odd "table"; --'
QUOTED_TABLE = '"odd ""table""; --"'


def in_duckdb(model, data):
    database = duckdb.connect()
    database.register("source", data)
    database.sql(f"CREATE TABLE {QUOTED_TABLE} AS FROM source")
    scored = database.sql(as_sql(model, "duckdb", TABLE)).pl()
    assert scored.columns == [*data.columns, "cluster"]
    return scored["cluster"].to_list()


def in_postgres(model, data):
    types = {pl.String: "text", pl.Int64: "bigint", pl.Float64: "float8", pl.Boolean: "bool", pl.List: "float8[]"}
    columns = ", ".join(
        '"{}" {}'.format(name.replace('"', '""'), types[kind.base_type()]) for name, kind in data.schema.items()
    )
    arrays = pl.format("{{{}}}", pl.col(pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join(",")).name.keep()
    rows = data.with_columns(arrays).with_row_index("_at").write_csv(include_header=False)
    script = f"""
        CREATE TEMP TABLE {QUOTED_TABLE} (_at int, {columns});
        COPY {QUOTED_TABLE} FROM STDIN (FORMAT csv);\n{rows}\\.
        SELECT cluster FROM ({as_sql(model, "postgres", TABLE)}) AS scored ORDER BY _at;"""
    command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", os.environ["TEST_POSTGRES_URL"]]
    output = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [int(line) if line else None for line in output.splitlines()]


@pytest.fixture(params=[in_duckdb, in_postgres] if "TEST_POSTGRES_URL" in os.environ else [in_duckdb])
def scored(request):
    return request.param


@pytest.mark.parametrize("options", PREPARATIONS, ids=str)
def test_every_preparation_gives_the_stored_labels(scored, options):
    data = messy(6)
    fitted = fit(data, k=5, **options)
    assert scored(fitted.model, data) == labels(fitted)


def test_users_text_stays_text(scored):
    levels = ["'); DROP TABLE x; --", "back\\", 'say "hi"']
    data = month((30, 20, 10)).rename({"days": 'd"; --'}).with_columns(pl.Series("it's", levels * 20))
    fitted = fit(data, k=6)
    assert scored(fitted.model, data) == labels(fitted)


def test_the_warehouse_may_hold_the_same_values_in_other_types(scored):
    data = messy(7).with_columns(churn=pl.Series(["Yes", "No", "No"] * 100))
    fitted = fit(data, k=6)
    loaded = data.with_columns(
        pl.col("churn") == "Yes", pl.col("spend").cast(pl.String).fill_null(" "), pl.col("city").fill_null("NA")
    )
    assert scored(fitted.model, loaded) == labels(fitted)


def test_a_wide_embedding(scored):
    data = pl.DataFrame({"embedding": np.random.default_rng(0).normal(size=(40, 300)).tolist()})
    fitted = fit(data.to_dicts(), k=3, metric="cosine")
    assert scored(fitted.model, data) == labels(fitted)


def test_ids_with_gaps_and_ties(scored):
    first = fit([{"v": v} for v in (0.0, 0, 0, 10, 10, 20)], k=3, scale="none")
    second = fit([{"v": v} for v in (0.0, 20, 20)], first, k=2)
    assert scored(second.model, pl.DataFrame({"v": [1.0, 10, 19]})) == [0, 0, 2]


def test_a_model_too_wide_for_sql_is_refused():
    model = fit([{"e": row} for row in np.eye(2, 1700).tolist()], k=1).model
    with pytest.raises(InvalidInput, match="predict job"):
        as_sql(model, "postgres", "t")
