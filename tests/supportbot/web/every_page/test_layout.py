"""The owner's pages in Chromium: on a phone in the longest language, and at a desk in the dark theme."""

from supportbot.tables import KnowledgeFile, StoredMail, Suggestion
from tests.browser import DESK, PHONE, browsing, check_layout, sign_in
from tests.shops import submit

PAGES = """reports reports/tickets?of=bot_replies
knowledge knowledge/products knowledge/answers knowledge/rules knowledge/corrections
setup setup/shop setup/channels setup/rules setup/staff setup/privacy setup/integrations models health audit customers/2
account account/second-factor saved-replies mails try privacy contact"""
OPEN_FOLDS = """() => document.querySelectorAll("details:first-of-type").forEach((each) => each.open = true)"""


def paths(history):
    rows = history.counter.rows
    sheet = max(file.id for file in rows(KnowledgeFile) if file.name == "harga.csv")
    set_aside = next(mail for mail in rows(StoredMail) if mail.status == "set_aside")
    asked = next(suggestion for suggestion in rows(Suggestion) if suggestion.asker_id)
    return [
        *PAGES.split(),
        f"knowledge/files/{sheet}",
        f"mails/{set_aside.id}",
        f"ask/{asked.id}",
        f"replies/{history.reply_id}/correction",
    ]


def test_the_owners_pages_fit_and_axe_finds_nothing(history, address, tmp_path):
    faults = []
    with browsing() as page:
        page.goto(f"{address}/login?lang=ms")
        check_layout(page, "sign-in", tmp_path)
        sign_in(page, address, "aina", history.counter.password)
        for screen, account in ((PHONE, {"language": "ms"}), (DESK, {"language": "en", "theme": "dark"})):
            submit(history.owner, "/account", account)
            page.set_viewport_size(screen)
            for path in paths(history):
                assert page.goto(f"{address}/{path}").ok, path
                page.evaluate(OPEN_FOLDS)
                try:
                    check_layout(page, f"owner-{path.partition('?')[0].replace('/', '-')}", tmp_path)
                except AssertionError as fault:  # so that one run names every page at fault
                    faults.append(f"{path} at {screen['width']}: {fault}")
    assert not faults, "\n".join(faults)
