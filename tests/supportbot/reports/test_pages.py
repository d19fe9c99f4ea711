"""The report and the rating in Chromium, after customers and staff have been at work."""

import re

import pytest
from playwright.sync_api import expect
from pydantic import SecretStr

from supportbot.connections import inbox, progress
from supportbot.models.files import Pair
from supportbot.pipeline.replies import Introduction
from supportbot.pipeline.triage import Triage
from supportbot.tables import State, Ticket
from supportbot.tickets import outbox
from supportbot.tickets.idle import close_idle_tickets
from tests.browser import at_both_widths, browsing, check_layout, press, sign_in
from tests.mail_servers import mail
from tests.shops import HAMMER, PERSON, later, on_sqlite, submit
from tests.supportbot.reports.test_unanswered import COMPARISON, give_to_a_model_that_is_off

WHEELCHAIR = "Is there wheelchair access?"
NOT_ON_WHATSAPP = (400, 63024)

pytestmark = [on_sqlite, at_both_widths]


@pytest.fixture
def settings(settings, post):
    settings.imap_url, settings.smtp_url = SecretStr(post.imap_url), SecretStr(post.smtp_url)
    return settings


def phone(number):
    return f"+601200007{number:02}"


def shown(page, card):
    """Each figure of a card, by its name."""
    labels = page.locator(f"#{card} > .bar > .figure").evaluate_all("all => all.map((each) => each.ariaLabel)")
    return dict(label.rsplit(": ", 1) for label in labels)


def test_the_report_counts_only_what_happened(address, counter, owner, post, twilio, settings, screen, tmp_path):
    progress.note_connected(settings, counter.database)
    twilio.faults += [NOT_ON_WHATSAPP] * 6
    for number in range(5):
        counter.ask(HAMMER, sender=phone(number))
    counter.as_staff(outbox.staff_reply, "It is RM18.50.")
    counter.send()
    assert "stop messaging" in counter.ask("STOP", sender=phone(5))
    with browsing(screen) as page:
        sign_in(page, address, "aina", counter.password)
        page.goto(f"{address}/reports")
        assert list(shown(page, "answered").values()) == ["0"] * 4
        assert shown(page, "waits")["Still waiting"] == "5"

        counter.ask(HAMMER, sender=phone(6))
        counter.ask(PERSON)
        counter.as_staff(outbox.staff_reply, "Here I am.")
        counter.send()
        counter.receive(WHEELCHAIR, sender=phone(7))  # one burst
        counter.ask("Thanks", sender=phone(7))
        counter.ask(WHEELCHAIR, sender=phone(8))  # two turns
        counter.ask("Thanks", sender=phone(8))
        post.deliver(mail("As per subject", subject="Do you sell kayaks?"))
        [counter.ticket_id] = inbox.poll(counter.database, counter.channels)
        counter.channels.close()
        counter.triage.run(counter.ticket_id)
        give_to_a_model_that_is_off(counter, sender=phone(9))
        page.reload()
        assert list(shown(page, "answered").values()) == ["1", "0", "0", "1"]
        assert shown(page, "unanswered") == {WHEELCHAIR: "2", "Do you sell kayaks?": "1", COMPARISON: "1"}
        check_layout(page, "report", tmp_path)

        cards = [card.get_attribute("id") for card in page.locator(".panels section[id]").all()]
        before = {card: shown(page, card) for card in cards}
        assert (before["conversations"]["Resolved"], before["conversations"]["All conversations"]) == ("0", "12")
        for contact in (1, 7, 9):  # with a failed reply, with the bot, and waiting with a question
            page.goto(f"{address}/customers/{contact}")
            page.get_by_label("I know that this cannot be undone").check()
            press(page, "Erase this customer")
        assert sum(bool(ticket.erased_at) for ticket in counter.rows(Ticket)) == 3
        page.goto(f"{address}/reports")
        before["unanswered"][WHEELCHAIR] = "1"
        assert {card: shown(page, card) for card in cards} == before


def test_one_tap_rates_and_the_report_keeps_silence_apart(address, counter, owner, understanding, screen, tmp_path):
    counter.triage = Triage(counter.database, *understanding, Pair(None, None, ("en",)), Introduction(lambda: address))
    with browsing(screen) as page:
        sign_in(page, address, "aina", counter.password)
        page.goto(f"{address}/reports")
        page.get_by_text("Rates, ratings and the weekly email").click()
        page.get_by_label("Minutes that staff would spend").fill("15")
        page.get_by_label("Ask customers for a one-tap rating").check()
        press(page, "Save")

        counter.ask("tukul berapa harga", sender=phone(1))
        good, bad = re.findall(r"http\S+", counter.ask("terima kasih", sender=phone(1)))
        assert page.request.get(bad).ok  # as a link preview would
        assert counter.ticket.rating == ""
        page.goto(good)
        expect(page.get_by_role("status")).to_have_text("Terima kasih atas maklum balas anda.")
        assert counter.ticket.rating == "good"
        check_layout(page, "rating", tmp_path)

        counter.ask(HAMMER, sender=phone(2))
        page.goto(re.findall(r"http\S+", counter.ask("Thanks", sender=phone(2)))[0])
        expect(page.get_by_role("status")).to_have_text("Thank you for telling us.")
        press(page, "👎 No")  # the first tap was a slip
        counter.ask(HAMMER, sender=phone(3))
        counter.ask(HAMMER, sender=phone(4))
        counter.ask("hello", sender=phone(5))
        counter.ask(PERSON, sender=phone(6))
        submit(owner, f"/tickets/{counter.ticket_id}/resolve")
        assert counter.ticket.state == State.RESOLVED
        with later(days=4):
            close_idle_tickets(counter.database)
        page.goto(f"{address}/reports")
        assert list(shown(page, "outcomes").values()) == ["17%", "33%", "1", "2", "1", "1", "1"]
        assert list(shown(page, "ratings").values()) == ["1", "1"]
        assert shown(page, "time_saved") == {"Staff time saved": "1.0 h", "Answers by the bot": "4"}
        expect(page.locator("#time_saved")).to_contain_text("at 15 minutes")
        page.get_by_role("link", name="Settled without staff 17%").click()
        expect(page.locator("main a[href*='/tickets/']")).to_have_attribute("href", re.compile(r"/tickets/1\b"))
        with later(days=15):
            assert page.goto(bad).status == 404
        expect(page.locator("form")).to_contain_text("This link has expired.")
