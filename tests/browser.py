"""Chromium at a phone's width. Set SCREENSHOTS to a folder to keep a picture of each page."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

WIDTH = 360
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def phone():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        expect.set_options(timeout=240_000)
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page(viewport={"width": WIDTH, "height": 740})


def check_layout(page, name, folder):
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH, name
    page.screenshot(path=Path(os.environ.get("SCREENSHOTS", folder), f"{name}.png"), full_page=True)
