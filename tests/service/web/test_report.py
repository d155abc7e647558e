import base64
import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pytest

from engine.options import FitOptions
from engine.pipeline import fit_table
from engine.segments.lineage import Previous
from engine.tables import from_rows
from service.web.report import render_report

pytestmark = pytest.mark.filterwarnings("error")

MOST_BYTES = 2_000_000
CENTRES = [(20, 200), (90, 900), (200, 300)]
SEVEN_POINTS = [[1, 1], [1.5, 2], [3, 4], [5, 7], [3.5, 5], [4.5, 5], [3.5, 4.5]]


def customers(sizes=(50, 30, 10), names=("days", "spend")):
    values = np.repeat(CENTRES, sizes, axis=0) + np.random.default_rng(0).normal(size=(sum(sizes), 2))
    return [{"customer_id": f"c{at}", **dict(zip(names, row, strict=True))} for at, row in enumerate(values.tolist())]


def fit(rows, previous=None, **options):
    earlier = previous and Previous(previous.model, lambda: previous.labels)
    return fit_table(from_rows(rows), FitOptions(**options), earlier)


def page_of(fitted, title=None):
    return render_report(fitted.model, fitted.findings, title)


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL)).split())


def charts(page):
    """The texts in each chart, by the chart's name. Parsing proves that the SVG is well formed."""
    found = re.findall(r'<img src="data:image/svg\+xml;base64,([^"]+)"[^>]* alt="Chart: ([^"]+)"', page)
    return {
        name: [text.text for text in ElementTree.fromstring(base64.b64decode(svg)).iterfind(".//{*}text")]
        for svg, name in found
    }


def map_texts(page):
    return next(iter(charts(page).values()))


@pytest.fixture(scope="module")
def automatic():
    return fit(customers())


def test_each_segment_has_a_card_with_its_name_and_size(automatic):
    text = words(page_of(automatic, "Spring"))
    assert "Spring 90 rows in 3 segments" in text
    for cluster, share in zip(automatic.model.clusters, ["56%", "33%", "11%"], strict=True):
        assert f"{cluster.id} {cluster.name} {share} · {cluster.size} rows" in text


def test_an_automatic_k_comes_with_its_reason_and_every_chart(automatic):
    page = page_of(automatic)
    drawn = charts(page)
    assert automatic.findings.report.sweep.reason in words(page)
    assert list(drawn)[1:] == ["Elbow curve", "Silhouette curve", "Silhouette by segment", "Convergence"]
    assert "Chosen: 3" in drawn["Elbow curve"]
    assert {"days", "spend", "0", "1", "2"} <= set(map_texts(page))


def test_the_heat_map_shades_low_and_high_apart(automatic):
    days = re.search(r"<bdi>days</bdi></th>(<td class=\"shade.*)", page_of(automatic))[1]
    cells = re.findall(r'shade-(\d)">([\d.]+)', days)
    assert [round(float(mean)) for _, mean in cells] == [20, 90, 200]
    assert int(cells[0][0]) < 3 < int(cells[1][0]) < int(cells[2][0])


def test_the_file_is_self_contained_and_reproducible(automatic):
    page = page_of(automatic)
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert not re.search(r"<script|style=|url\(|@import", page)
    assert "default-src 'none'" in unescape(page)
    assert page == page_of(automatic)


def test_users_text_stays_text():
    names = "<img src=x onerror=go()> $a^$", "年收入 دخل आय (k$) \\frac"
    rows = [row | {"kind": f"<i>{row[names[0]] > 50}"} for row in customers(names=names)]
    fitted = fit(rows, k=3, features=list(names))
    fitted.model.rename({0: "</bdi><script>go()</script>"})
    fitted.findings.report.take_names(fitted.model)
    page = page_of(fitted, "</title><script>go()</script>")
    assert not re.search("<img src=x|<script|<i>", page)
    assert all(text in words(page) for text in [*names, "</bdi><script>go()</script>", "<i>True"])
    assert set(names) <= set(map_texts(page))


def test_a_control_character_in_a_name_does_not_break_a_chart():
    assert "a b" in map_texts(page_of(fit(customers(names=("a\x01b", "c")), k=2)))


def test_one_segment_has_nothing_to_compare():
    page = page_of(fit(customers(), k=1))
    assert "90 rows in 1 segment," in words(page)
    assert "What sets them apart" not in page
    assert list(charts(page))[1:] == ["Convergence"]


@pytest.mark.parametrize(
    "rows",
    [[[5.0]], [[1, 1]] * 4, [[0], [1]], [[1e100, 1], [-1e100, 2], [3e99, 9]], [[1e-100], [2e-100], [9e-100]]],
    ids=["one row", "equal rows", "a row each", "huge", "tiny"],
)
def test_degenerate_data_is_drawn(rows):
    page = page_of(fit(rows, k={"min": 1, "max": 2}, scale="none"))
    assert "Convergence" in charts(page)
    assert not re.search(r"\b(nan|inf)\b", words(page))


def test_ticks_are_exact_under_a_large_offset():
    texts = map_texts(page_of(fit([[1000 + step / 4, step] for step in range(11)], k=2)))
    assert {"1,000.5", "1,001", "1,001.5"} <= set(texts)


def test_an_embedding_has_a_map_but_no_heat_map():
    vectors = np.random.default_rng(0).normal(size=(60, 16)).tolist()
    page = page_of(fit([{"text": vector} for vector in vectors], k=3, metric="cosine"))
    assert "What sets them apart" not in page
    assert any(text.startswith("Component 1") for text in map_texts(page))


def test_warnings_are_shown():
    fitted = fit(np.random.default_rng(0).normal(size=(200, 6)).tolist(), k=2)
    assert f"Worth checking The silhouette is {fitted.model.silhouette:.2f}" in words(page_of(fitted))


def test_a_year_has_no_thousands_mark():
    text = words(page_of(fit([{"Year": year, "spend": year} for year in (1960, 1962, 1990, 1992)], k=2)))
    assert "Year 1961 1976" in text
    assert "spend 1,961 1,976" in text


def test_a_refit_tells_who_stayed_moved_joined_and_left(automatic):
    # Customer 0 leaves, 40 to 49 go from the first group to the second, and 90 to 94 are new.
    text = words(page_of(fit(customers((40, 40, 15))[1:], automatic, k=3)))
    assert "79 rows stayed in the same segment and 10 moved to another. 5 joined and 1 left." in text
    assert "Continued 50 39 80%" in text


def test_a_refit_names_the_segment_that_vanished(automatic):
    text = words(page_of(fit(customers((50, 30, 0)), automatic, k=2)))
    assert f"2 {automatic.model.names[2]} Vanished 10" in text


def test_a_trace_has_each_iterations_tables():
    fitted = fit(SEVEN_POINTS, init=[[1, 1], [5, 7]], scale="none", trace=True)
    text = words(page_of(fitted))
    assert text.count("Distances Row To 0 To 1 Nearest") == fitted.model.iterations
    assert "Centroids Segment x0 x1 0 1 1 1 5 7 Distances Row To 0 To 1 Nearest 0 0 7.211 0 1 1.118 6.103 0" in text
    assert "are cut" not in text


def test_the_largest_of_models_stays_small_and_says_what_it_leaves_out():
    names = [f"{'<&> 長い名前 ' * 20}{at}" for at in range(200)]
    rows = [dict(zip(names, row, strict=True)) for row in np.random.default_rng(0).normal(size=(150, 200)).tolist()]
    fitted = fit(rows, fit(rows[::-1], k=100, restarts=1), k=130, restarts=1, trace=True)
    fitted.findings.report.trace *= 100
    page = page_of(fitted)
    assert len(page.encode()) < MOST_BYTES
    assert all(part in words(page) for part in ["the largest 120 of 130", "less telling", "These tables are cut"])
