import shutil

import pytest
from playwright.sync_api import sync_playwright

from spanex_metric import evaluate, explain
from tests.helpers import HOSTILE_MODELS, hostile_rows


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Two models, three annotators and an explainer, on 30 pairs."""
    out = tmp_path_factory.mktemp("report")
    found = explain(HOSTILE_MODELS["antonyms"], hostile_rows(), budget=32)
    labels = ["contradiction", "neutral"]
    evaluate(HOSTILE_MODELS, hostile_rows(), explanations=[found], labels=labels, out=out)
    return out


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def open_page(chromium):
    """Opens an address in a new tab. No page may log an error, or ask for anything outside itself."""
    context, troubles = chromium.new_context(has_touch=True, permissions=["clipboard-read", "clipboard-write"]), []
    context.set_default_timeout(10_000)
    context.on("console", lambda message: troubles.append(message.text))
    context.on("weberror", lambda error: troubles.append(error.error))
    context.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request.url))

    def opened(address, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(address if isinstance(address, str) else (address / "report.html").as_uri())
        return page

    yield opened
    context.close()
    assert troubles == []
