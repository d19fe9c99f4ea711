"""The served product in Chromium, at a phone's width."""

import json
import re

import requests
from playwright.sync_api import expect

from supportbot.operations.demo import Business
from tests.browser import browsing, check_layout, press
from tests.deployments import NO_MODELS, running, supportbot


def test_the_demo_in_a_browser_at_phone_width(tmp_path, real_model, classifier):
    model = real_model("HuggingFaceTB/SmolLM2-135M-Instruct").name
    environment = {"SUPPORTBOT_HOME": str(tmp_path), "SUPPORTBOT_SMALL_MODEL": model, "SUPPORTBOT_LARGE_MODEL": model}
    environment["SUPPORTBOT_AUTO_FIT"] = "false"
    with browsing() as page, running(environment, "demo") as (server, address):
        expect.set_options(timeout=240_000)  # the workers are still starting
        password = next(match[1] for line in server.stdout if (match := re.match(r"Password: (\S+)", line)))

        def submit(label, text, button="Send"):
            page.get_by_label(label, exact=True).fill(text)
            with page.expect_navigation():
                page.get_by_role("button", name=button, exact=True).click()

        page.goto(f"{address}/try")
        page.get_by_label("Username").fill("owner")
        submit("Password", password, "Sign in")
        submit("Message", "<b>电水壶</b>多少钱")
        expect(page.locator(".why").last).to_contain_text(
            re.compile("Lookup.*Prices · Chinese.*Price List.*row.*version", re.DOTALL)
        )
        expect(page.locator(".bubble").first).to_contain_text("<b>电水壶</b>")
        submit("Message", "table fan vs stand fan, which is better?")
        expect(page.locator(".why").last).to_contain_text(re.compile("Large model.*Read again", re.DOTALL))
        check_layout(page, "try", tmp_path)
        page.get_by_role("navigation", name="Main menu").get_by_role("link", name="Inbox").click()
        check_layout(page, "inbox", tmp_path)
        page.get_by_role("link", name="Try-it visitor").click()
        page.get_by_label("Your reply").fill("I will call you.")
        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.locator("#chat .bubble").last).to_contain_text(re.compile("I will call you.*sent", re.DOTALL))
        check_layout(page, "ticket", tmp_path)
        page.get_by_role("button", name="Hand back").click()
        expect(page.locator("#holder")).to_contain_text("With the bot")
        page.goto(f"{address}/models")
        check_layout(page, "models", tmp_path)
        for path in ("", "/files/3", "/products", "/answers", "/rules"):
            assert page.goto(f"{address}/knowledge{path}").ok
            check_layout(page, "knowledge" + path.replace("/", "-"), tmp_path)
        order_and_change_business(page, address, tmp_path)


def order_and_change_business(page, address, folder):
    """With taps alone, from the first message to the customer hearing back."""
    page.goto(f"{address}/try")
    for message in Business.SHOP.scripts()[0].messages:
        expect(page.get_by_role("button", name=message, exact=True)).to_be_visible()
        press(page, message)
    expect(page.get_by_alt_text("Attached photo")).to_have_count(1)  # the QR
    check_layout(page, "demo-errand", folder)
    page.get_by_role("link", name="OR-0001").click()
    press(page, "Ready")
    page.goto(f"{address}/try")
    expect(page.locator(".bubble").last).to_contain_text(re.compile("OR-0001.*ready", re.DOTALL))
    page.get_by_role("button", name="Music school").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("invented school")
    expect(page.get_by_role("button", name=Business.SCHOOL.scripts()[0].messages[0])).to_be_visible()


def test_an_owner_goes_from_the_first_command_to_a_right_answer(tmp_path, shop_folder):
    environment = NO_MODELS | {"SUPPORTBOT_HOME": str(tmp_path / "home")}
    with browsing() as page, running(environment, "serve") as (server, address):
        expect.set_options(timeout=240_000)  # the workers are still starting
        welcome = next(match[0] for line in server.stdout if (match := re.search(r"http\S+/welcome/\w+", line)))
        assert requests.get(f"{address}/welcome/guess").status_code == 404
        page.goto(welcome)
        for label, text in (("Shop name", "Kedai Ujian"), ("Username", "Aina"), ("Password", "durian lorry pen")):
            page.get_by_label(label).fill(text)
        check_layout(page, "welcome", tmp_path)
        press(page, "Create my account")
        assert requests.get(welcome).status_code == 404
        check_layout(page, "steps", tmp_path)
        page.get_by_role("link", name="Shop details and hours").click()
        page.get_by_label("State").select_option(label="Selangor")
        page.get_by_label("Monday").fill("9am-6pm")
        press(page, "Save")
        expect(page.get_by_label("Monday")).to_have_value("09:00-18:00")
        check_layout(page, "shop", tmp_path)
        page.get_by_role("link", name="Knowledge").click()
        page.get_by_label("Add a price list").set_input_files(shop_folder / "files" / "harga.csv")
        press(page, "Preview")
        expect(page.locator("th", has_text="Modal")).to_have_class("shade-private")
        check_layout(page, "preview", tmp_path)
        press(page, "Use this file")
        page.get_by_role("link", name="Try it").click()
        page.get_by_label("Message", exact=True).fill("harga tukul berapa ya")
        press(page, "Send")
        expect(page.locator(".bubble").last).to_contain_text("Harga Tukul Besi ialah RM18.50")
        check_layout(page, "first-answer", tmp_path)
        page.get_by_role("link", name="Ask", exact=True).click()
        page.get_by_label("Question").fill("gerudi berapa")
        press(page, "Ask")
        expect(page.locator("#answer")).to_contain_text("RM199.90")
        page.goto(f"{address}/setup")
        expect(page.locator(".tag", has_text="Done")).to_have_count(3)
    verified = json.loads(supportbot(environment, "audit", "verify", check=True).stdout)
    assert (verified["ok"], supportbot(environment, "audit", "verify", "--expect", "0" * 64).returncode) == (True, 1)
