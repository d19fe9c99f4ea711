"""The product as it is run: `supportbot serve` with its Celery workers, reached over HTTP."""

import base64
import json
from datetime import timedelta

import pytest
import requests

from supportbot import clock
from tests import servers
from tests.deployments import NO_MODELS, running, supportbot
from tests.mail_servers import mail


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
        if deployment != "embedded":
            return  # the commands below do not depend on it, and each takes seconds to start
        doctor = supportbot(environment, "doctor")
        assert (doctor.returncode, doctor.stdout.count("ok  ")) == (0, 8), doctor.stdout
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
