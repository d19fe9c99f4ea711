"""The inbox in Chromium, as staff use it on a phone and at a desk."""

import io
import re
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from channels.messages import Inbound
from supportbot import accounts
from supportbot.notices.alerts import raise_alerts
from supportbot.preferences import Template
from supportbot.tables import State, Ticket
from supportbot.tickets import actions, intake
from supportbot.tickets.idle import close_idle_tickets
from tests.browser import PHONE, at_both_widths, browsing, check_layout, press, sign_in
from tests.shops import HAMMER, NEIGHBOUR, PERSON, later, on_sqlite, submit

pytestmark = [on_sqlite, at_both_widths]
REFUSED = (400, 63005)
DARK = "rgb(15, 23, 27)"
# Whether a finger at the middle of each of these would land on it.
ARE_ALL_IN_REACH = """(controls) => controls.filter((each) => each.checkVisibility()).every((each) => {
  const box = each.getBoundingClientRect();
  return each.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
})"""


def photo(name):
    Image.new("RGB", (120, 90), "teal").save(content := io.BytesIO(), "PNG")
    return {"name": name, "mimeType": "image/png", "buffer": content.getvalue()}


class Clerk:
    """Kumar, at his browser."""

    def __init__(self, page, address, password, folder):
        self.page, self._address, self._password, self._folder = page, address, password, folder
        self.is_on_phone = page.viewport_size == PHONE
        self.loads = 0

    def start(self):
        with self.page.expect_response("**/pulse"):
            sign_in(self.page, self._address, "kumar", self._password)
        self.page.on("load", lambda _page: setattr(self, "loads", self.loads + 1))
        return self.page

    def press(self, name, within="body"):
        self.page.locator(within).get_by_role("button", name=name, exact=True).click()

    def see_queue(self):
        if self.is_on_phone and self.page.locator("#ticket-pane").count():
            self.page.get_by_role("link", name="Go to the inbox").click()
            expect(self.page.locator("#queue")).to_be_visible()

    def open(self, number):
        self.see_queue()
        self.page.locator(f"#open-{number}").click()
        expect(self.page.locator("#ticket-pane")).to_have_attribute("data-ticket", str(number))

    def see_customer(self):
        if self.is_on_phone:
            self.press("Customer and more actions")

    def leave_customer(self):
        if self.is_on_phone:
            self.press("Close")

    def reply(self, text, button="Send"):
        self.page.get_by_label("Your reply").fill(text)
        self.press(button)

    def search(self, query):
        self.page.get_by_role("searchbox").fill(query)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def expect_counts(self, **counts):
        for tab, count in counts.items():
            expect(self.page.locator(f"#tab-{tab} .count")).to_have_text([str(count)] if count else [])

    def check(self, name):
        check_layout(self.page, f"inbox-{name}", self._folder)


@pytest.fixture
def kumar(screen, address, counter, tmp_path):
    with counter.database.writing() as session:
        password = accounts.issue_password(session, "kumar")
    with browsing(screen) as page:
        yield Clerk(page, address, password, tmp_path)


@pytest.fixture
def aina(counter, settings):
    """A colleague's deeds."""

    def act(action, ticket_id=1, **given):
        with counter.database.reading() as session:
            staff = accounts.find(session, "aina")
        actions.act(counter.database, settings, action, ticket_id, staff, actions.Details(**given))

    return act


def test_the_queue_is_worked_through_without_a_page_load(kumar, counter, settings):
    with later(minutes=-5):
        counter.ask(HAMMER, name="Nurul")
        counter.ask(PERSON)
    counter.ask("Barang sampai kemek, kecewa betul", sender=NEIGHBOUR, name="Siti")
    counter.ask("gerudi berapa", sender="+60120000903", name="Wei Jie")
    page = kumar.start()
    expect(page.locator("#queue .last")).to_have_text([PERSON, re.compile("Barang sampai"), re.compile("Bot: .*199")])
    expect(page.locator("#queue .new")).to_have_text(["2 unread", "1 unread", "1 unread"])
    kumar.expect_counts(open=3, needs_reply=2, mine=0, bot=1, snoozed=0)
    kumar.check("queue")
    kumar.open(1)
    page.get_by_label("Your reply").fill("Half a thought")
    kumar.open(2)
    expect(page.get_by_label("Your reply")).to_have_value("")
    expect(page.locator("#handover-line .gist")).to_have_text("Complaint “Barang sampai kemek, kecewa betul”")
    expect(page.locator("#queue")).to_be_visible(visible=not kumar.is_on_phone)
    expect(page.locator("#orders").get_by_text("KU-502")).to_be_visible(visible=not kumar.is_on_phone)
    kumar.check("handover")
    kumar.see_customer()
    page.get_by_placeholder("Add a label").fill("Damaged")
    page.keyboard.press("Enter")
    expect(page.locator("#its-labels")).to_contain_text("damaged")
    kumar.check("customer")
    kumar.press("Snooze", "#side")
    kumar.press("For an hour")
    expect(page.locator("#ticket-pane")).to_have_count(0)
    kumar.expect_counts(open=2, needs_reply=1, snoozed=1)
    expect(page.locator("#queue .unread strong")).to_have_text(["Wei Jie"])
    kumar.open(1)
    expect(page.get_by_label("Your reply")).to_have_value("Half a thought")
    page.go_back()
    expect(page.locator("#ticket-pane")).to_have_count(0)
    with later(minutes=61):
        raise_alerts(counter.database, settings, counter.calendar)
        expect(page.locator("#ticket-2.unread .label")).to_have_text("damaged")
        for number in (1, 3):
            page.get_by_label(f"Choose ticket {number}").check()
        page.emulate_media(color_scheme="dark")
        kumar.check("bulk-dark")
        kumar.press("More")
        page.locator("#bulk-more").get_by_label("Label").fill("vip")
        page.keyboard.press("Enter")
        expect(page.locator("#queue .label")).to_have_text(["vip", "damaged", "vip"])
        page.get_by_label("Choose ticket 1").check()
        kumar.press("All")
        page.once("dialog", lambda question: question.accept())
        kumar.press("Resolve", "#bulk")
        expect(page.locator("#toast")).to_have_text("Tickets changed: 3.")
        expect(page.locator("#queue")).to_have_text("No tickets here.")
    assert ({ticket.state for ticket in counter.rows(Ticket)}, kumar.loads) == ({State.RESOLVED}, 0)


def test_a_colleagues_ticket_is_asked_for_and_the_thread_tells_who_did_what(kumar, counter, aina, owner):
    for text in [HAMMER] * 6 + [PERSON]:
        counter.ask(text, name="Nurul")
    aina("reply", text="Aina here")
    counter.ask(PERSON, sender=NEIGHBOUR, name="Siti")
    aina("reply", 2, text="It is sorted")
    submit(owner, "/replies/2/correction", {"question": HAMMER, "answer": "Ask at the counter."})
    page, questions = kumar.start(), []
    kumar.open(1)
    expect(page.get_by_label("Your reply")).to_be_in_viewport(ratio=1)
    expect(page.locator("#chat > *").last).to_be_in_viewport()
    if kumar.is_on_phone:
        assert page.locator(".thread").bounding_box()["y"] < 110  # the header and the handover, a line each
    page.once("dialog", lambda question: (questions.append(question.message), question.dismiss()))
    with page.expect_event("dialog"):
        kumar.reply("Kumar here")
    expect(page.get_by_label("Your reply")).to_have_value("Kumar here")
    assert (questions, len(counter.messages("staff"))) == (
        ["aina holds this ticket. Send anyway, and take it over?"],
        2,
    )
    page.once("dialog", lambda question: question.accept())
    kumar.press("Send")
    expect(page.locator("#holder")).to_contain_text("With kumar")
    aina("assign", username="aina")
    told = [PERSON, "staff", "Passed to staff", "aina took over", "Aina here", "aina marked a reply as wrong"]
    expect(page.locator("#chat > *")).to_contain_text([*told, "kumar took over", "Kumar here", "aina took over"])
    aina("assign", 2, username="kumar")
    expect(page.locator("#toast")).to_have_text("Siti · For you to look at")
    assert page.locator(".menu a:not(.skip), #actions button, #reply textarea, #send").evaluate_all(ARE_ALL_IN_REACH)
    page.locator("#toast a").click()
    expect(page.locator("#chat > *").last).to_contain_text("aina assigned it to kumar")
    assert kumar.loads == 0


def test_a_photo_stays_attached_and_each_part_that_failed_is_sent_again(kumar, counter, owner, twilio):
    counter.ask(PERSON)
    page = kumar.start()
    kumar.open(1)
    page.get_by_label("Attach", exact=True).set_input_files([photo("lid.png"), photo("wrong.png")])
    expect(page.locator("#chosen img").first).to_have_js_property("naturalWidth", 120)
    page.locator("#chosen li", has_text="wrong.png").get_by_role("button", name="Remove").click()
    submit(owner, "/saved-replies", {"title": "Apology", "text": "Hi {name}, sorry"})
    kumar.press("Saved replies")
    page.get_by_role("button", name="Apology").click()
    expect(page.get_by_label("Your reply")).to_have_value("Hi, sorry")
    expect(page.locator("#chosen li")).to_have_text(["lid.png"])
    kumar.check("attached")
    kumar.press("Send")
    expect(page.locator("#chat .staff")).to_have_count(2)
    expect(page.locator("#chosen li")).to_have_count(0)
    twilio.faults.append(REFUSED)
    counter.send()
    failed, again = page.locator("#chat .failed"), page.get_by_role("button", name="Send again")
    expect(again).to_have_count(2)
    expect(page.locator("#state .failed")).to_be_in_viewport(ratio=0.99)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", DARK)
    kumar.check("failed-dark")
    for faults in ([REFUSED], []):
        count = len(counter.messages("staff"))
        failed.filter(has_text="Hi, sorry").get_by_role("button", name="Send again").click()
        expect(page.locator("#chat .staff")).to_have_count(count + 1)
        expect(page.locator("#state")).to_contain_text("Reply failed")
        twilio.faults += faults
        assert counter.send() == ("" if faults else "Hi, sorry")
    expect(page.locator("#chat .staff.sent")).to_have_count(1)
    looks = [
        each.evaluate("(bubble) => getComputedStyle(bubble).background")
        for each in (failed.first, page.locator("#chat .staff.sent"))
    ]
    assert looks[0] != looks[1]
    again.click()
    expect(page.locator("#state")).not_to_contain_text("Reply failed")
    counter.send()
    assert [bool(form.get("MediaUrl")) for form in twilio.sent[1:]] == [False, True]
    assert {file.name for message in counter.messages("staff") for file in message.attachments} == {"lid.png"}


def test_a_reply_that_was_held_too_long_is_offered_again(kumar, counter, twilio):
    counter.ask(PERSON, name="Nurul")
    counter.prefer(templates=[Template(sid="HX" + "1" * 32, name="Follow-up", text="Hello {{1}}, we have an answer.")])
    with later(days=2):
        page = kumar.start()
        kumar.open(1)
        kumar.reply("The driver comes on Monday", "Send template")
        expect(page.locator("#chat .staff").last).to_contain_text("Hello Nurul, we have an answer.")
        expect(page.locator("#chat .held")).to_contain_text("held until the customer writes")
        expect(page.locator("#chat .held")).to_have_css("border-top-style", "dashed")
        counter.send()
        kumar.check("held")
    with later(days=6):
        close_idle_tickets(counter.database)
        assert counter.ask("yes?") == ""
        assert (counter.ticket_id, counter.ticket.state) == (1, State.WITH_STAFF)
        expect(page.locator("#state")).to_contain_text("Waiting")
        expect(page.locator("#chat .held")).to_have_count(0)
        expect(page.get_by_role("button", name="Send it now")).to_be_in_viewport()
        kumar.check("lapsed")
        kumar.press("Send it now")
        expect(page.locator("#chat")).to_contain_text("Sent again below")
        assert counter.send() == "The driver comes on Monday"


def test_search_shows_the_match_and_two_contacts_are_merged_and_parted(kumar, counter, aina):
    counter.ask(PERSON, name="Nurul")
    with later(days=1):
        counter.ask("请打给我0167778899谢谢", sender=NEIGHBOUR, name="Wei Jie")
        aina("resolve", 2)
        address = "huda@pelanggan.example"
        letter = Inbound("email", "m1", address, (("email", address),), "Is it ready?", "Huda", subject="My drill")
        intake.accept(counter.database, letter, 0)
    page = kumar.start()
    for query, name, match in [
        ("KU-501", "Nurul", "KU-501"),
        ("016 777", "Wei Jie", "016777"),
        ("0167778899", "Wei Jie", "0167778899"),
    ]:
        kumar.search(query)
        expect(page.locator("#queue strong")).to_have_text([name])
        expect(page.locator("#queue mark")).to_have_text(match)
    kumar.check("search")
    page.locator("#tab-open").click()
    expect(page.locator("#queue")).to_have_text("Nothing was found.")
    expect(page.get_by_role("searchbox")).to_have_value("0167778899")
    kumar.expect_counts(all=1, open=0, resolved=1)
    page.get_by_role("searchbox").fill("")
    kumar.press("Filters")
    page.get_by_label("To", exact=True).fill("2026-12-15")
    kumar.check("filters")
    kumar.press("Apply")
    expect(page.locator("#queue strong")).to_have_text(["Nurul"])
    kumar.open(1)
    kumar.see_customer()
    page.get_by_text("Merge with another contact").click()
    page.get_by_label("Their other phone number or email address").fill("Huda@pelanggan.example")
    kumar.press("Merge")
    expect(page.locator("#merged")).to_contain_text(address)
    expect(page.locator("#history")).to_contain_text("My drill")
    kumar.press("Undo")
    expect(page.locator("#history")).not_to_contain_text("My drill")
    kumar.leave_customer()
    expect(page.locator("#chat > *")).to_contain_text(["kumar merged two contacts", "kumar undid a merge"])
    assert kumar.loads == 0
    kumar.see_queue()
    page.get_by_role("link", name="Account").click()
    page.get_by_label("Theme").select_option("dark")
    press(page, "Save")
    expect(page.locator("body")).to_have_css("background-color", DARK)


def test_a_reply_written_offline_survives_a_reload_and_goes_once(kumar, counter, client):
    counter.ask(PERSON)
    page, serve, posts, may_answer = kumar.start(), client.application.wsgi_app, [], threading.Event()

    def losing_the_first_answer(environ, start_response):
        if environ["PATH_INFO"].endswith("/reply"):
            posts.append(environ["PATH_INFO"])
            if len(posts) == 1:
                may_answer.wait(120)
                return serve(environ, lambda _status, headers: start_response("502 Bad Gateway", headers))
        return serve(environ, start_response)

    client.application.wsgi_app = losing_the_first_answer
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    devtools = page.context.new_cdp_session(page)
    faults = {error["errorId"] for error in devtools.send("Page.getInstallabilityErrors")["installabilityErrors"]}
    assert faults <= {"in-incognito"}  # as every test's browser is
    kumar.open(1)
    page.context.set_offline(True)
    kumar.reply("Oops")
    kumar.press("Cancel", "#unsent")
    expect(page.get_by_label("Your reply")).to_have_value("Oops")
    page.get_by_label("Attach", exact=True).set_input_files([photo("lid.png")])
    kumar.reply("It is on its way")
    expect(page.locator("#unsent")).to_contain_text(re.compile("It is on its way.*lid.png.*Not sent yet", re.DOTALL))
    kumar.check("unsent")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("No connection")
    assert posts == []
    page.context.set_offline(False)
    page.get_by_role("link", name="Try again").click()
    expect(page.locator("#unsent").get_by_role("button", name="Cancel")).to_be_disabled()
    kumar.reply("Never mind")
    page.locator("#unsent .bubble", has_text="Never mind").get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Your reply")).to_have_value("Never mind")
    may_answer.set()
    expect(page.locator("#chat .staff")).to_have_count(2)
    expect(page.locator("#unsent .bubble")).to_have_count(0)
    assert (len(posts), counter.send(), len(counter.messages("staff"))) == (2, "It is on its way", 2)
