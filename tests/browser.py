"""Chromium at a phone's width. Set SCREENSHOTS to a folder to keep a picture of each page."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

WIDTH = 360
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def phone():
    """Fails if a page throws, breaks its content security policy, or asks for anything from outside."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    faults = []
    with sync_playwright() as playwright:
        expect.set_options(timeout=90_000)
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_context(viewport={"width": WIDTH, "height": 740}).new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []


def sign_in(page, address, username, password):
    page.goto(f"{address}/login?lang=en")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")


def press(page, button, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=button, exact=True).click()


def check_layout(page, name, folder):
    """Nothing sticks out sideways, and axe finds nothing serious."""
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", folder), f"{name}.png"), full_page=True, caret="initial")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], name
    violations = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(name, v["id"], node["html"]) for v in serious for node in v["nodes"]] == []
