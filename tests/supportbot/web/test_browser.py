"""The dashboard in Chromium, at a phone's width."""

import re

from playwright.sync_api import expect

from supportbot import accounts
from supportbot.tables import State
from tests.browser import browsing, check_layout, press, sign_in
from tests.shops import HAMMER, NEIGHBOUR, PERSON, on_sqlite, submit


@on_sqlite
def test_a_member_of_staff_takes_a_handover_on_a_phone(address, counter, owner, tmp_path):
    with counter.database.writing() as session:
        password = accounts.issue_password(session, "kumar")
    submit(owner, "/saved-replies", {"title": "Greeting", "text": "Hello {name}. "})
    counter.ask(HAMMER, sender=NEIGHBOUR, name="Wei Jie")
    with browsing() as page:
        page.context.grant_permissions(["notifications"])
        with page.expect_response("**/pulse"):
            sign_in(page, address, "kumar", password)
        counter.ask("2 hammers to Kajang, total?", name="Nurul")
        counter.ask(f"<b>{PERSON}</b>")
        counter.suggest()
        expect(page.locator("#toast")).to_contain_text("Nurul · asked for a person")
        expect(page.locator("#queue a").first).to_contain_text(f"<b>{PERSON}</b>")
        expect(page).to_have_title(re.compile(r"^\(1\)"))
        check_layout(page, "staff-inbox", tmp_path)
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        card = re.compile("asked for a person.*2 × Tukul Besi.*Kajang.*RM45", re.DOTALL)
        expect(page.locator("#briefing")).to_contain_text(card)
        page.get_by_role("button", name="Customer and more actions").click()
        expect(page.locator("#orders").get_by_text("KU-501")).to_be_visible()
        page.get_by_role("button", name="Close").click()
        check_layout(page, "staff-handover", tmp_path)
        page.locator(".why summary").first.click()
        expect(page.locator(".why").first).to_contain_text(re.compile(r"harga.csv: row 5 \[E5]\s*\(version \d"))
        page.get_by_role("button", name="Saved replies").click()
        page.get_by_role("button", name="Greeting").click()
        page.get_by_role("button", name="Use it").click()
        expect(page.get_by_label("Your reply")).to_be_focused()
        page.keyboard.type(" I am Kumar.")
        counter.receive("are you there?")
        expect(page.locator("#chat")).to_contain_text("are you there?")
        expect(page.locator(".why").first).to_have_attribute("open", "")
        counter.triage.run(counter.ticket_id)
        counter.send()
        page.reload()
        typed = "Hello Nurul. Hello, a member of staff here. How can I help? I am Kumar."
        expect(page.get_by_label("Your reply")).to_have_value(typed)
        page.get_by_role("button", name="Send", exact=True).dblclick()
        expect(page.locator("#holder")).to_contain_text("With kumar")
        expect(page.get_by_label("Your reply")).to_have_value("")
        assert counter.send() == typed
        page.get_by_label("Private note").check()
        page.get_by_label("Your note").fill("Wants a discount")
        check_layout(page, "staff-note", tmp_path)
        page.keyboard.press("Control+Enter")
        expect(page.locator(".private")).to_contain_text("Wants a discount")
        expect(page.get_by_label("Private note")).to_be_checked()
        page.get_by_role("button", name="Hand back").click()
        expect(page.locator("#holder")).to_contain_text("With the bot")
        assert (counter.ticket.state, counter.send()) == (State.BOT, "")
        press(page, "Resolve")
        page.get_by_role("searchbox").fill("012-000 0901")
        press(page, "Search")
        expect(page.locator("#queue a")).to_have_text([re.compile("Nurul.*Resolved", re.DOTALL)])
