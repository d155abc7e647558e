import subprocess
import sys
from html import unescape

import pytest


def test_the_page_comes_with_a_strict_policy(server):
    response = server.http.get("/")
    policy = response.headers["content-security-policy"]
    assert response.headers["content-type"].startswith("text/html")
    assert all(part in policy for part in ["default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"])
    assert "unsafe" not in policy


@pytest.mark.parametrize("name", ["missing.js", "..%2Fstyle.py"])
def test_only_the_pages_own_files_are_served(server, name):
    response = server.http.get(f"/static/{name}")
    assert (response.status_code, response.json()["code"]) == (404, "not_found")


def test_the_report_has_the_current_names_and_repeats_its_policy_in_the_file(server):
    path = f"/v1/models/{server.fit(data=[1, 2, 9, 10], k=2, name='Spring')['id']}"
    server.call("PATCH", path, json={"names": {"0": "Champions"}})
    response = server.http.get(f"{path}/report", params={"format": "html"})
    policy = response.headers["content-security-policy"].removesuffix("; frame-ancestors 'none'")
    assert "<title>Spring</title>" in response.text
    assert "Champions" in response.text
    assert f'content="{policy}"' in unescape(response.text)
    assert "script" not in policy


def test_the_api_process_leaves_matplotlib_to_the_offload_processes():
    code = "import sys, service.processes.api; print('matplotlib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
