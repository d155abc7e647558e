import os
import re
from pathlib import Path

import pytest

from service.settings import Settings, read_settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def _no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CENTROIDAL_")]:
        monkeypatch.delenv(name)


def documented(page):
    """Each setting in the page's table, with its default."""
    rows = re.findall(r"^\| `CENTROIDAL_(\w+)` \|(.*?)\|", (DOCS / page).read_text(), re.MULTILINE)
    return {name.lower(): default.strip() for name, default in rows}


def test_the_docs_have_every_setting_and_the_true_limits():
    limits = documented("limits.md")
    assert sorted([*limits, *documented("operations.md")]) == sorted(Settings.model_fields)
    stated = {name: default.replace(",", "") for name, default in limits.items() if name.startswith("max_")}
    assert Settings(**stated) == Settings()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("API_KEYS", "a:hush,b:hush"),
        ("API_KEYS", "a:hush,A:other"),
        ("REDIS_URL", "redis://:hush/hush@host"),
        ("REDIS_URL", "hush"),
        ("MAX_UPLOAD_BYTES", "hush"),
    ],
)
def test_a_bad_setting_is_named_and_never_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"CENTROIDAL_{name}", value)
    with pytest.raises(SystemExit, match=f"CENTROIDAL_{name}") as raised:
        read_settings()
    assert "hush" not in str(raised.value)
