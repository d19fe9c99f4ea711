"""Commands that need no server."""

import json

import pytest

from tests.deployments import NO_MODELS, supportbot
from tests.mail_servers import mail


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
    assert last["seconds_saved"] == 0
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


def test_a_mistyped_column_is_pointed_out(shop_folder):
    arguments = ["--column", "Modal=private", "--column", "Mdoal=private", shop_folder / "files" / "harga.csv"]
    warnings = [
        line for line in supportbot({}, "knowledge", "preview", *arguments).stderr.splitlines() if "Warn" in line
    ]
    assert warnings == ['Warning: no column is headed "Mdoal", so that --column changed nothing.']
