"""Real warnings and refusals, so that a change to the engine's wording shows here."""

import re

import numpy as np
import pytest

from engine.errors import Refusal
from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.tables import ReadOptions, convert, from_rows, open_table
from service.advice import IN_WORDS
from service.cli.remedies import IN_FLAGS

NOISE = np.random.default_rng(0).normal(size=(300, 6))
SKEWED = np.column_stack([np.exp(2 * NOISE[:, 0]), NOISE[:, 1]]).tolist()
SPIKED = [[1000.0 if at < 10 else x, y] for at, (x, y) in enumerate(NOISE[:, :2].tolist())]
GAPPY = [[None if at % 3 == 0 else x, y] for at, (x, y) in enumerate(NOISE[:, :2].tolist())]
LOPSIDED = (NOISE[:, :2] * [100, 1]).tolist()


@pytest.mark.parametrize(
    ("rows", "options", "flags", "words"),
    [
        (SKEWED, {}, "Try --log x0.", "Try a log scale for it."),
        (SPIKED, {}, "--log x0 or another --scale", "for it, or another scaling"),
        (GAPPY, {}, "--exclude, or use --missing drop", "Leave the column out, or leave out the rows"),
        (GAPPY, {"missing": "drop"}, "Use --missing impute", "Fill the gaps in"),
        (LOPSIDED, {"scale": "none"}, "--scale auto, or lower its weight: --column-weight x0=0.5.", "its weight."),
        (NOISE.tolist(), {}, "or --pca", "or principal components"),
        (NOISE.tolist(), {"max_iter": 1, "init": NOISE[:3].tolist()}, "Raise --max-iter", "Allow more"),
    ],
    ids=["skewed", "capped", "imputed", "dropped", "dominant", "weak", "unsettled"],
)
def test_warnings_lose_their_json(rows, options, flags, words):
    notices = fit_table(from_rows(rows), FitOptions(k=3, **options)).model.warnings
    for dialect, remedy in (IN_FLAGS, flags), (IN_WORDS, words):
        said = " ".join(dialect.warnings(notices))
        assert remedy in said
        assert not re.search('[{}"]', said)


@pytest.mark.parametrize(
    ("content", "flag"),
    [
        ("a,b\n1,2\n3,4\n5,6,7,8\n1,2\n4,5\n", "--separator"),
        ("a,b\n" + "1,2\n3,4\n" * 50 + "oops,3\n", "--null"),
        ("note\nred fox\nold hen\nbig owl\nshy elk\n", "--features"),
        ("a,b\n", "--no-header"),
    ],
    ids=["ragged", "stray", "text", "header alone"],
)
def test_a_refusal_names_its_flag(tmp_path, content, flag):
    source, table = tmp_path / "file", tmp_path / "table"
    source.write_text(content)
    with pytest.raises(Refusal) as raised:
        fit_table(open_table(table, convert(source, table, ReadOptions())), FitOptions())
    assert flag in IN_FLAGS.reworded(raised.value.detail)
