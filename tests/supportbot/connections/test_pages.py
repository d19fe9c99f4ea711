"""The channels' pages in Chromium, at a phone's width."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect
from pydantic import SecretStr

from supportbot.connections import inbox
from supportbot.tickets import outbox
from tests.browser import browsing, check_layout, sign_in
from tests.mail_servers import bounce, mail
from tests.shops import later


@pytest.fixture
def settings(settings, post):
    settings.imap_url, settings.smtp_url, settings.public_url = SecretStr(post.imap_url), SecretStr(post.smtp_url), ""
    settings.whatsapp_template = "HX" + "1" * 32
    return settings


@pytest.mark.parametrize("database_url", [""])
def test_the_form_a_mail_ticket_and_the_set_up_page(address, counter, post, tmp_path):
    Image.new("RGB", (900, 500), "teal").save(photo := io.BytesIO(), "png")
    files = [("lid.png", "image/png", photo.getvalue()), ("receipt.zip", "application/zip", b"PK")]
    post.deliver(mail("Is this <b>lid</b> sold apart?\n\nRegards,\nNurul", subject="Paint tin", files=files))
    post.deliver(mail("Sale!", "news@supplier.example", "December offers", List_Id="<a.supplier.example>"))
    [counter.ticket_id] = inbox.poll(counter.database, counter.channels)
    counter.triage.run(counter.ticket_id)
    counter.send()
    post.deliver(bounce(post.sent[0], status="5.2.2"))
    inbox.poll(counter.database, counter.channels)
    counter.ask("I want a real person", context="Year-end sale on ladders")
    with browsing() as page, later(days=2):
        counter.as_staff(outbox.staff_reply, "Sorry for the wait")
        counter.send()
        page.goto(f"{address}/contact?lang=ms")
        page.get_by_label("Alamat e-mel").fill("wei@pelanggan.example")
        page.get_by_label("Mesej anda").fill("Tukul berapa?")
        check_layout(page, "form", tmp_path)
        page.get_by_role("button", name="Hantar").click()
        expect(page.get_by_role("status")).to_contain_text("Terima kasih")
        sign_in(page, address, "aina", counter.password)
        expect(page.locator("#queue")).to_contain_text("Tukul berapa?")
        check_layout(page, "queue", tmp_path)
        page.get_by_role("link", name="Nurul Huda").click()
        expect(page.locator("#chat")).to_contain_text("<b>lid</b>")
        expect(page.locator("#chat")).to_contain_text("mailbox is full")
        expect(page.get_by_alt_text("photo")).to_have_js_property("naturalWidth", 900)
        check_layout(page, "mail-ticket", tmp_path)
        page.goto(f"{address}/tickets/2")
        check_layout(page, "closed-window", tmp_path)
        page.get_by_role("button", name="Send template").click()
        expect(page.locator("#chat")).to_contain_text("held until the customer writes")
        for path in ("mails", "mails/2"):
            page.goto(f"{address}/{path}")
            check_layout(page, path.replace("/", "-"), tmp_path)
        page.goto(f"{address}/setup/channels")
        page.get_by_role("button", name="Test the connections").click()
        faults = ["Check “Public address” below.", "not been checked for messages"]  # nothing has polled for two days
        expect(page.locator(".row", has_text="needs mending")).to_contain_text(faults)
        expect(page.locator(".row", has_text="needs mending")).to_have_count(2)
        check_layout(page, "set-up", tmp_path)
    counter.channels.email.mailbox.close()
