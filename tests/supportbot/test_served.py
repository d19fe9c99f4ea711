"""The product as it is run: `supportbot serve` with its Celery workers, reached over HTTP and in Chromium."""

import base64
import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

import pytest
import requests
from playwright.sync_api import expect

from supportbot import clock
from tests import servers
from tests.browser import check_layout, phone, press
from tests.deployments import NO_MODELS, supportbot
from tests.mail_servers import mail


@contextmanager
def running(environment, command):
    """Stops it as Ctrl-C would. The pipe closes only when every worker has gone too."""
    port = servers.free_port()
    environment["SUPPORTBOT_PUBLIC_URL"] = f"http://127.0.0.1:{port}"
    arguments = [sys.executable, "-m", "supportbot", command, "--port", str(port)]
    server = subprocess.Popen(
        arguments, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    try:
        servers.wait_for(lambda: server.poll() is not None or servers.is_listening(port))
        assert requests.get(f"http://127.0.0.1:{port}/healthz").status_code == 200
        yield server, f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGINT)
        print(output := server.communicate(timeout=60)[0])
    assert server.returncode == 0
    assert "Traceback" not in output


@pytest.mark.parametrize("deployment", ["embedded", "postgres and redis"])
def test_whatsapp_and_mail_are_answered_through_real_workers(request, deployment, tmp_path, shop_folder, twilio, post):
    environment = twilio.environment | post.environment | NO_MODELS | {"SUPPORTBOT_HOME": str(tmp_path / "home")}
    if deployment != "embedded":
        environment["SUPPORTBOT_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
        environment["SUPPORTBOT_BROKER_URL"] = request.getfixturevalue("redis_url")
    password = supportbot(environment, "init", "--shop", shop_folder, check=True).stderr.split()[-1]
    post.deliver(mail("An old question"), at=clock.now() - timedelta(minutes=1))
    with running(environment, "serve") as (_, address):
        subject = base64.b64encode((words := "陈喆的订单–退款").encode("gbk")).decode()
        head = f"From: zhe@pelanggan.example\nSubject: =?gb2312?B?{subject}?=\nMessage-ID: <zhe@pelanggan.example>\n"
        post.deliver(f"{head}Content-Type: text/plain; charset=gb2312\n\n={words}，找人工".encode("gbk"))
        form, url = servers.webhook("harga tukul berapa ya"), f"{address}/hooks/twilio"
        for _ in range(2):
            assert requests.post(url, data=form, headers=servers.signature(url, form)).status_code == 200
        [sent] = servers.wait_for(lambda: twilio.sent)
        assert (sent["To"], sent["From"]) == (form["From"], form["To"])
        assert "RM18.50" in sent["Body"]
        assert "pembantu automatik" in sent["Body"]
        servers.wait_for(lambda: post.raw)
        tickets = requests.get(f"{address}/api/tickets", auth=("owner", password)).json()["tickets"]
        [number] = [ticket["id"] for ticket in tickets if ticket["channel"] == "email"]
        requests.post(f"{address}/api/tickets/{number}/reply", json={"text": "已退款"}, auth=("owner", password))
        notice, by_staff = servers.wait_for(lambda: len(post.raw) == 2 and post.sent)
        assert {(m["In-Reply-To"], m["Subject"]) for m in post.sent} == {("<zhe@pelanggan.example>", f"Re: {words}")}
        assert ("同事" in notice.get_content(), "已退款" in by_staff.get_content()) == (True, True)
        doctor = supportbot(environment, "doctor")
        assert (doctor.returncode, doctor.stdout.count("ok  ")) == (0, 7), doctor.stdout
    assert "MEND  Webhook" in supportbot(environment, "doctor").stdout
    sheet = supportbot(environment, "export", "--csv").stdout
    assert sheet.startswith("\ufeffat,")
    assert f"{words},'={words}" in sheet
    exported = [json.loads(line) for line in supportbot(environment, "export", "--json").stdout.splitlines()]
    assert sorted(message["status"] for message in exported) == ["received"] * 2 + ["sent"] * 3
    report = json.loads(
        supportbot(environment, "report", "--from", "2020-01-01", "--to", "2099-01-01", "--json").stdout
    )
    assert report["answered"] == {"lookup": 1, "small": 0, "large": 0, "staff": 1}


def test_the_demo_in_a_browser_at_phone_width(tmp_path, real_model, classifier):
    model = real_model("HuggingFaceTB/SmolLM2-135M-Instruct").name
    environment = {"SUPPORTBOT_HOME": str(tmp_path), "SUPPORTBOT_SMALL_MODEL": model, "SUPPORTBOT_LARGE_MODEL": model}
    environment["SUPPORTBOT_AUTO_FIT"] = "false"
    with phone() as page, running(environment, "demo") as (server, address):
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
        page.get_by_role("link", name="Inbox").click()
        check_layout(page, "inbox", tmp_path)
        page.get_by_role("link", name="Try-it visitor").click()
        submit("Your reply", "I will call you.")
        expect(page.locator(".bubble").last).to_contain_text(re.compile("I will call you.*sent", re.DOTALL))
        check_layout(page, "ticket", tmp_path)
        page.get_by_role("button", name="Hand back").click()
        expect(page.locator("#holder")).to_contain_text("With the bot")
        page.goto(f"{address}/models")
        check_layout(page, "models", tmp_path)
        for path in ("", "/files/3", "/products", "/answers", "/rules"):
            assert page.goto(f"{address}/knowledge{path}").ok
            check_layout(page, "knowledge" + path.replace("/", "-"), tmp_path)


def test_an_owner_goes_from_the_first_command_to_a_right_answer(tmp_path, shop_folder):
    environment = NO_MODELS | {"SUPPORTBOT_HOME": str(tmp_path / "home")}
    with phone() as page, running(environment, "serve") as (server, address):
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
        expect(page.get_by_label("Modal")).to_have_value("private")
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


@pytest.mark.parametrize(
    ("environment", "arguments", "remedy"),
    [
        ({"SUPPORTBOT_HANDOFF": "fast"}, ["serve"], "SUPPORTBOT_HANDOFF"),
        ({"TWILIO_ACCOUNT_SID": "AC1"}, ["serve"], "TWILIO_AUTH_TOKEN"),
        ({"SUPPORTBOT_IMAP_URL": "mail.kedai.example"}, ["doctor"], "SUPPORTBOT_IMAP_URL"),
        ({}, ["report"], "supportbot serve"),
        ({"SUPPORTBOT_ENCODER_MODEL": "/no/such/folder"}, ["triage"], "SUPPORTBOT_ENCODER_MODEL"),
    ],
)
def test_a_bad_setting_gets_one_line_that_says_how_to_mend_it(environment, arguments, remedy):
    result = supportbot(environment, *arguments, input="")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert remedy in line


def test_replay_triage_and_preview_work_with_no_model_at_all(tmp_path, shop_folder):
    environment = NO_MODELS
    cases = [
        {"id": "a", "from": "+60120000901", "turns": ["STOP"]},
        {"id": "b", "from": "+60120000901", "turns": ["hello", "KU-501?"]},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    replayed = supportbot(
        environment, "replay", "--shop", shop_folder, "--now", "2026-12-15T11:00", tmp_path / "cases.jsonl"
    )
    last = json.loads(replayed.stdout.splitlines()[-1])
    assert (last["id"], len(last["replies"]), last["tier"], last["handoff"]) == ("b", 2, "lookup", None)
    assert "TRK900100MY" in last["reply"]
    triaged = supportbot(environment, "triage", input='{"text": "插头冒烟"}\n')
    assert json.loads(triaged.stdout) == {"language": "zh", "intent": "safety", "confidence": 1}
    preview = supportbot(environment, "knowledge", "preview", shop_folder / "files" / "harga.csv")
    assert len(preview.stdout.splitlines()) == 7
    assert "71.37" not in preview.stdout + preview.stderr


def test_mail_inspect_goes_on_past_a_file_that_is_no_mail(tmp_path):
    (tmp_path / "a.eml").write_bytes(b"%PDF-1.4")
    (tmp_path / "b.eml").write_bytes(
        mail("Berapa?\n\nSent from my iPhone\n> lama", files=[("a.txt", "text/csv", b"x")])
    )
    result = supportbot({}, "mail", "inspect", tmp_path / "a.eml", tmp_path / "b.eml")
    assert (result.returncode, result.stderr) == (1, f"{tmp_path}/a.eml cannot be read. It has no mail headers.\n")
    read = json.loads(result.stdout)
    assert (read["kind"], read["from"], read["enquiry"]) == ("message", "nurul@pelanggan.example", "Berapa?")
    assert (read["text"], read["attachments"][0]["name"]) == ("Berapa?\n\nSent from my iPhone", "a.txt")
