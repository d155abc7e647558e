"""The manual's examples run as they are written, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE))


def run(command, server):
    variables = os.environ | {"CENTROIDAL_URL": server.url, "no_proxy": "*", "COLUMNS": "120"}
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    result = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    server.http.delete("/v1/aliases/live")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_commands_print_what_the_page_shows(server, page):
    script = blocks(page, "sh").replace("http://localhost:8000", server.url)
    assert run(["bash", "-ec", script], server) == blocks(page, "text")


def test_the_clients_examples_print_what_the_page_shows(server):
    assert run([sys.executable, "-c", blocks("docs/client.md", "python")], server) == blocks("docs/client.md", "text")


def test_the_engines_example_holds():
    exec(blocks("docs/engine.md", "python"), variables := {})
    assert variables["result"].converged


def test_two_months_of_one_segmentation(server):
    assert "high orders" in run([sys.executable, "-c", blocks("docs/segments.md", "python")], server)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_its_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
