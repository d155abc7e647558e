"""The web page, in a real Chromium against a real server."""

import csv
import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import Server

CUSTOMERS = Path(__file__).parents[2] / "examples" / "customers.csv"
PATIENCE_MILLISECONDS = 60_000
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium logs every 4xx answer, though the page handles it.
HANDLED_REFUSAL = re.compile(r"Failed to load resource: .* status of (401|422)")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the policy, or an attempt to reach beyond the server."""
    faults = []

    def keep_on_loopback(route):
        faults.append(route.request.url)
        route.abort()

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), keep_on_loopback)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        yield page
    assert [fault for fault in faults if not HANDLED_REFUSAL.match(fault)] == []


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def upload(page, server, name, content):
    page.goto(server.url)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text(encoding="utf-8-sig")


def report(page):
    return page.frame_locator("iframe")


def shown_model(page, server):
    page.wait_for_url("**/#/models/*")
    return server.get(f"/v1/models/{page.url.rpartition('/')[2]}")


def test_from_a_dropped_file_to_named_segments_labels_and_a_prediction(page, server):
    page.goto(server.url)
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'shop.csv')); return data }",
        CUSTOMERS.read_text(),
    )
    page.get_by_text("Drop a file here").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_text("separated by commas")).to_be_visible()
    press(page, "None")
    for column in "orders", "order_value":
        page.get_by_label(column, exact=True).check()
    page.get_by_label("Exactly").check()
    page.get_by_label("Number of segments").fill("3")
    press(page, "Find segments")

    expect(report(page).locator(".card")).to_have_count(3)
    expect(report(page).get_by_role("img", name="Convergence")).to_be_visible()
    assert report(page).locator("img").evaluate_all("images => images.every(image => image.naturalWidth > 0)")
    model = shown_model(page, server)
    assert model["features"] == ["orders", "order_value"]

    press(page, "Rename segments", "link")
    page.get_by_label("Name of segment 2").fill("Champions")
    press(page, "Save names")
    expect(page.get_by_text("Saved 1 name.")).to_be_visible()
    labels = list(csv.DictReader(io.StringIO(downloaded(page, "Download labels"))))
    assert [int(row["cluster"]) for row in labels] == server.labels(model)["labels"]
    assert {row["name"] for row in labels if row["cluster"] == "2"} == {"Champions"}

    press(page, "Try a prediction", "link")
    for column, value in model["clusters"][2]["centroid"].items():
        page.get_by_label(column, exact=True).fill(str(value))
    press(page, "Predict")
    expect(page.get_by_role("status")).to_contain_text("Champions")

    press(page, "History", "link")
    press(page, "shop", "link")
    expect(report(page).locator(".card").last).to_contain_text("Champions")
    press(page, "Adjust and fit again", "link")
    expect(page.get_by_label("orders", exact=True)).to_be_checked()
    expect(page.get_by_label("Number of segments")).to_have_value("3")


def test_ticks_start_at_the_automatic_choice_and_change_only_their_own_column(page, server):
    header, *lines = CUSTOMERS.read_text().splitlines()
    content = "\n".join([f"{header},region", *(f"{line},{at * at % 7}" for at, line in enumerate(lines))])
    dataset = server.upload(content.encode())
    page.goto(f"{server.url}/#/datasets/{dataset['id']}")
    expect(page.get_by_label("customer_id", exact=True)).not_to_be_checked()
    press(page, "None")
    press(page, "Find segments")
    expect(page.get_by_text("Tick at least one column.")).to_be_visible()

    press(page, "Suggested")
    page.get_by_label("age", exact=True).uncheck()
    press(page, "Find segments")
    model = shown_model(page, server)
    assert model["options"]["columns"]["region"]["type"] == "categorical"
    assert model["clusters"] == server.fit(dataset_id=dataset["id"], exclude=["age"])["clusters"]

    press(page, "Adjust and fit again", "link")
    page.get_by_label("joined", exact=True).check()
    page.get_by_label("region", exact=True).uncheck()
    press(page, "Find segments")
    assert shown_model(page, server)["features"] == ["joined", "orders", "order_value", "days_since_order", "channel"]


def test_fitting_again_keeps_the_options_that_the_form_does_not_show(page, server):
    dataset_id = server.upload(CUSTOMERS.read_bytes())["id"]
    first = server.fit(dataset_id=dataset_id, k=3, metric="cosine", scale="auto")
    search = {"init": "random", "restarts": 3, "max_iter": 50, "tol": 0, "seed": 7}
    refit = server.fit(dataset_id=dataset_id, previous_model=first["id"], **search)
    page.goto(f"{server.url}/#/datasets/{dataset_id}/{refit['id']}")
    press(page, "Find segments")
    again = shown_model(page, server)
    assert (again["options"], again["previous_model_id"]) == (refit["options"], first["id"])


def test_the_keyboard_alone_reaches_a_report_that_fits_a_phone(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{server.url}/#/datasets/{server.upload(CUSTOMERS.read_bytes())['id']}")
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent") == "Find segments":
            break
    page.keyboard.press("Enter")
    expect(report(page).get_by_text("What sets them apart")).to_be_visible()
    for document in page, report(page):
        assert document.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")


def test_a_key_is_asked_for_and_then_used_for_everything(page, tmp_path):
    with Server(tmp_path, api_keys="shop:right") as server:
        upload(page, server, "shop.csv", CUSTOMERS.read_bytes())
        page.get_by_label("API key", exact=True).fill("wrong")
        press(page, "Use this key")
        expect(page.get_by_text("did not accept that key")).to_be_visible()
        page.get_by_label("API key", exact=True).fill("right")
        press(page, "Use this key")
        press(page, "Find segments")
        expect(report(page).get_by_text("The segments", exact=True)).to_be_visible()
        page.reload()
        assert downloaded(page, "Download labels").startswith("customer_id,cluster")
        assert "<title>shop</title>" in downloaded(page, "Download report")

        press(page, "Forget key")
        expect(page.get_by_text("Drop a file here")).to_be_visible()
        press(page, "History", "link")
        press(page, "Not now")
        expect(page.get_by_role("alert")).to_contain_text("needs an API key")


def test_a_refused_file_is_explained_and_read_with_an_override(page, server):
    upload(page, server, "ragged.csv", b"a,b\n1,2\n3,4\n5,6,7,8\n1,2\n4,5\n")
    expect(page.get_by_text("Line 4 has 4 cells")).to_contain_text("or set the separator")
    page.get_by_label("Separator").select_option("Semicolons")
    press(page, "Read the file again")
    expect(page.get_by_text("5 rows and 1 column")).to_be_visible()


def test_a_failed_fit_is_explained_and_mended(page, server):
    rows = "".join(f"{row * row % 17},{row % 7}\n" for row in range(99))
    upload(page, server, "stray.csv", f"a,b\n{rows}oops,3\n".encode())
    press(page, "Find segments")
    expect(page.get_by_text("'oops' is not a number")).to_contain_text("“Also means missing”")
    press(page, "Back to the settings", "link")
    press(page, "Count as missing")
    expect(page.get_by_text("Also read as missing: oops")).to_be_visible()
    press(page, "Find segments")
    expect(report(page).get_by_text("The segments", exact=True)).to_be_visible()


def test_a_running_job_shows_progress_and_can_be_canceled(page, server):
    noise = io.BytesIO()
    np.save(noise, np.random.default_rng(0).normal(size=(20_000, 20)))
    dataset = server.upload(noise.getvalue())
    job = server.submit(dataset_id=dataset["id"], name="endless", k={"min": 2, "max": 190}, restarts=1000)
    try:
        page.goto(f"{server.url}/#/history/jobs")
        press(page, "endless", "link")
        expect(page.get_by_role("status")).to_contain_text("% done")
        press(page, "Cancel")
        expect(page.get_by_text("The job was canceled")).to_be_visible()
        assert server.get(f"/v1/jobs/{job['id']}")["status"] == "canceled"
    finally:
        server.call("POST", f"/v1/jobs/{job['id']}/cancel")


def test_users_text_stays_text(page, server):
    column, level, name, file = (f"<img src=x onerror=go({at})> $a^$" for at in range(4))
    rows = "".join(f"{row % 2 * 50 + row % 5},{level if row % 2 else 'plain'}\n" for row in range(40))
    upload(page, server, f"{file}.csv", f"{column},kind\n{rows}".encode())
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{file}.csv")
    expect(page.get_by_label(column, exact=True)).to_be_visible()
    press(page, "Find segments")
    press(page, "Rename segments", "link")
    page.get_by_label("Name of segment 0").fill(name)
    press(page, "Save names")
    expect(page.get_by_text("Saved 1 name.")).to_be_visible()
    press(page, "Try a prediction", "link")
    page.get_by_label("kind").select_option(level)
    press(page, "Report", "link")
    for text in column, level, name:
        expect(report(page).locator("main")).to_contain_text(text)
    expect(report(page).locator("img[src=x]")).to_have_count(0)
    press(page, "History", "link")
    expect(page.get_by_role("link", name=file)).to_be_visible()


def test_a_saved_report_is_styled_under_its_own_policy(page, server, tmp_path):
    model = server.fit(data=[1, 2, 9, 10], k=2)
    saved = tmp_path / "report.html"
    saved.write_bytes(server.http.get(f"/v1/models/{model['id']}/report?format=html").content)
    page.goto(saved.as_uri())
    expect(page.locator(".cards")).to_have_css("display", "grid")
    assert page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)") == [True] * 3


def test_the_api_reference_needs_no_other_host(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/datasets").first).to_be_visible()
