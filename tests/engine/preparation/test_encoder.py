"""A row gets the point that it had in training, whatever rows come with it."""

import polars as pl
import pytest

from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.tables import ReadOptions, read_table
from tests.tables import fit, predict


@pytest.mark.parametrize("cells", [["None", "1", "2", "3+"], ["-", "1", "2", "3"]], ids=["words", "numbers"])
@pytest.mark.parametrize("rows", [1, 2, 4])
def test_a_placeholder_means_what_it_did_in_training(cells, rows):
    data = pl.DataFrame({"rooms": cells * 5})
    fitted = fit(data, k=2, columns={"rooms": {"type": "categorical"}})
    for batch in (data.head(rows), data.head(rows).to_dicts()):
        answer = predict(fitted, batch)
        assert (answer["distances"], answer["warnings"]) == (fitted.labels["distance"].head(rows).to_list(), [])


@pytest.mark.parametrize(("null", "other"), [("9,999", "2.5"), ("9.999", "2,5"), ("$9999", "2.5")])
def test_a_null_matches_by_the_value_it_had_in_the_training_file(null, other):
    table = read_table(f"n|v\n1|{null}\n1|{other}\n1|4\n1|20\n".encode(), ReadOptions(null=[null]))
    fitted = fit_table(table, FitOptions(k=2))
    gap, null_value, real_value = predict(fitted, [None, 9999, 9.999])["distances"]
    assert gap == null_value != real_value
