"""Running workers follow the downloads and the owner's choice. The files are not real, so loading them is patched."""

import gc
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from kvtransfer.errors import ModelError
from supportbot.models import downloads, idle_fit, selection
from supportbot.models.files import fetch, pair_names
from supportbot.models.idle_fit import IdleFit
from supportbot.models.pairs import DEFAULT, FALLBACK, PAIRS
from supportbot.models.status import update_status
from supportbot.operations import health, switching
from supportbot.operations.switching import Switcher
from supportbot.pipeline import runtime as runtimes
from supportbot.pipeline.runtime import Runtime
from supportbot.tables import AuditEvent, Download
from tests.browser import at_both_widths, browsing, check_layout, press, sign_in
from tests.hub import WEIGHTS
from tests.shops import HAMMER, later, on_sqlite, submit

QWEN, SMOL, TINY, LLAMA = (PAIRS[key].names for key in (DEFAULT, FALLBACK, "smollm2-360m", "llama3.2"))
NONE = ("off", "off")
COMPARISON = "drill vs hammer, which is better?"


class Workers:
    def __init__(self, settings, database):
        self.runtimes = {role: Runtime(settings, database, introduce=False) for role in ("model", "fast")}
        self._switchers = [Switcher(runtime, role) for role, runtime in self.runtimes.items()]

    def tend(self):
        """Returns the pair that the model worker then uses."""
        for switcher in self._switchers:
            switcher.tend()
        return self.runtimes["model"].pair.names


@pytest.fixture
def unloadable(monkeypatch, understanding):
    names = set()

    def load(runtime):
        if names & set(runtime.pair.names):
            raise ModelError("Its weights are damaged.")
        runtime.escalation = runtime.pair.names

    monkeypatch.setattr(switching, "load_language_models", load)
    monkeypatch.setattr(runtimes, "IntentClassifier", lambda _encoder: understanding[0])  # training one takes seconds
    for slow in ("collect", "freeze"):
        monkeypatch.setattr(gc, slow, lambda: None)
    return names


@pytest.fixture
def workers(settings, database, hub, unloadable):
    hub.offer(*QWEN, *SMOL, *TINY, *LLAMA)
    hub.gated |= set(LLAMA)
    return Workers(settings, database)


def page_of(owner):
    return " ".join(re.sub("<[^>]+>", " ", owner.get("/models").text).split())


def test_lookups_are_answered_while_the_hub_is_down_and_the_pair_comes_by_itself(
    workers, hub, counter, owner, settings
):
    hub.faults = ["drop", *[503] * 4]
    assert workers.tend() == NONE
    counter.triage = workers.runtimes["fast"].triage
    assert "RM18.50" in counter.ask(HAMMER)
    counter.receive(COMPARISON)
    assert not counter.triage.run(counter.ticket_id)
    assert re.search("lookups and staff answer.*Qwen3-0.6B.*busy or down, with status 503.*Next try", page_of(owner))
    assert "lookups and staff answer" in owner.get("/try").text
    with counter.database.reading() as session:
        [check] = [check for check in health.checks(session, settings, counter.calendar) if check.key == "downloads"]
    assert (check.is_ok, check.is_sure) == (True, False)
    asked = []
    for seconds in (29, 31, 90, 92, 210, 212):  # both workers have failed once, so the pauses are 30, 60 and 120 s
        with later(seconds=seconds):
            asked.append((workers.tend(), hub.listings[QWEN[0]]))
    assert asked == [(NONE, 2), (NONE, 3), (NONE, 3), (NONE, 4), (NONE, 4), (QWEN, 5)]
    assert (hub.sent[QWEN[0], "model.safetensors"], hub.listings[SMOL[0]]) == (len(WEIGHTS), 0)
    assert workers.runtimes["model"].escalation == QWEN
    counter.receive(COMPARISON)
    assert workers.runtimes["fast"].triage.run(counter.ticket_id)
    assert "Qwen3 0.6B → 1.7B default in use" in page_of(owner)


@on_sqlite
@pytest.mark.parametrize("way", ["the page", "the note"])
def test_a_refused_default_gives_way_and_can_be_tried_again(workers, hub, owner, settings, way):
    hub.statuses[QWEN[0]] = 403
    assert [workers.tend(), workers.tend(), pair_names(settings)] == [SMOL] * 3
    assert re.search("SmolLM2 is used.*default unavailable.*refused it, with status 403. Try again", page_of(owner))
    hub.statuses.clear()
    assert workers.tend() == SMOL
    if way == "the page":
        submit(owner, "/models", {"pair": DEFAULT})
    else:
        (settings.cache / "default-pair-unavailable").unlink()
    assert (workers.tend(), pair_names(settings)) == (QWEN, QWEN)
    assert "SmolLM2 is used" not in page_of(owner)


@on_sqlite
def test_the_owners_choice_reaches_the_workers_the_fit_and_the_next_start(
    workers, owner, counter, settings, monkeypatch
):
    fits, fit = [], IdleFit(settings)

    def start_fit(*_arguments):
        fits.append((pair_names(settings), subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)))
        return fits[-1][1]

    monkeypatch.setattr(idle_fit, "start_child", start_fit)
    monkeypatch.setattr(idle_fit, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(idle_fit, "available_memory", lambda: 10**12)
    fit.tend()
    assert fits == []
    assert workers.tend() == QWEN
    fit.tend()
    update_status(settings, state="done")
    submit(owner, "/models", {"pair": "smollm2-360m"})
    assert re.search("until the chosen pair is ready.*is fitted.*135M → 360M waiting to download", page_of(owner))
    assert (workers.tend(), workers.runtimes["fast"].pair.languages) == (TINY, ("en",))
    fit.tend()
    assert [(names, process.poll() is None) for names, process in fits] == [(QWEN, False), (TINY, True)]
    for _names, process in fits:
        process.communicate(b"\n")
    assert re.search("has not started.*default downloaded.*135M → 360M in use", page_of(owner))
    assert Workers(settings, counter.database).runtimes["model"].pair.names == TINY
    event = counter.rows(AuditEvent)[-1]
    assert (event.kind, event.actor, event.data) == ("settings_changed", "aina", {"model_pair": "smollm2-360m"})


@on_sqlite
def test_the_old_pair_stays_if_the_new_one_is_refused_or_will_not_load(workers, hub, owner, settings, unloadable):
    assert workers.tend() == QWEN
    submit(owner, "/models", {"pair": "llama3.2"})
    assert workers.tend() == QWEN
    assert re.search("Llama-3.2-1B-Instruct Its licence must be accepted.*Try again", page_of(owner))
    hub.gated.clear()
    unloadable.add(LLAMA[1])
    submit(owner, "/models/again")
    assert (workers.tend(), pair_names(settings)) == (QWEN, QWEN)
    assert "It could not be loaded. Its weights are damaged." in page_of(owner)
    unloadable.clear()
    assert workers.tend() == QWEN
    submit(owner, "/models/again")
    assert workers.tend() == LLAMA


@on_sqlite
def test_another_choice_ends_a_download(workers, hub, counter, settings, monkeypatch):
    def choose_meanwhile(name, *progress):
        with counter.database.writing() as session:
            selection.choose(session, settings, "smollm2-360m", "aina")
        fetch(name, *progress)

    monkeypatch.setattr(downloads.files, "fetch", choose_meanwhile)
    assert [workers.tend(), workers.tend()] == [NONE, TINY]
    assert {row.model for row in counter.rows(Download)} == set(TINY)


@on_sqlite
def test_an_encoder_that_comes_late_is_put_to_use(settings, database, hub, unloadable, monkeypatch):
    loaded = []
    monkeypatch.setattr(runtimes, "load_encoder", lambda settings: loaded.append(settings.encoder_model))
    settings.encoder_model, settings.small_model, settings.large_model = "kedai/encoder", "off", "off"
    hub.offer("kedai/encoder")
    hub.faults, workers = [500], Workers(settings, database)
    workers.tend()
    before = workers.runtimes["fast"].triage
    assert loaded == []
    with later(minutes=1):
        workers.tend()
        workers.tend()
    assert (loaded, workers.runtimes["fast"].triage is before) == (["kedai/encoder"], False)


@on_sqlite
def test_the_environment_wins_and_only_the_owner_chooses(workers, owner, clerk, settings):
    assert submit(clerk, "/models", {"pair": "smollm2-360m"}).status_code == 403
    assert "Choose one of the pairs" in submit(owner, "/models", {"pair": "../../etc"}).text
    submit(owner, "/models", {"pair": "smollm2-360m"})
    settings.small_model, settings.large_model = SMOL
    assert workers.tend() == SMOL
    assert submit(owner, "/models", {"pair": DEFAULT}).status_code == 400
    assert ("set in the server" in page_of(owner), "Use this pair" in page_of(owner)) == (True, False)


@on_sqlite
@at_both_widths
def test_choosing_in_a_browser(workers, hub, counter, address, screen, tmp_path):
    hub.statuses[QWEN[0]] = 403
    workers.tend()
    with browsing(screen) as page:
        sign_in(page, address, "aina", counter.password)
        page.goto(f"{address}/models")
        press(page, "Use this pair", page.locator(".row", has_text="135M"))
        with counter.database.writing() as session:
            session.add(Download(model=TINY[0], state="downloading", done_bytes=10**8, total_bytes=27 * 10**7))
        expect(page.locator("#in-use")).to_contain_text("Downloading: 0.1 of 0.3 GB")
        check_layout(page, "models-downloading", tmp_path)
        hub.faults = [503, 503]
        workers.tend()
        page.reload()
        check_layout(page, "models-waiting", tmp_path)
        hub.faults.clear()
        press(page, "Try again", page.locator("#in-use"))
    assert workers.tend() == TINY
