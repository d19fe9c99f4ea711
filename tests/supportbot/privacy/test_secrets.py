"""Channel secrets are sealed with a key outside the database, and backups can be encrypted."""

import json
import shutil
import zipfile

import pytest
from pydantic import SecretStr

from supportbot.connections import stored_settings
from supportbot.connections.mail_sign_in import MailSignIn
from supportbot.connections.stored_settings import LiveSettings
from supportbot.database import Database
from supportbot.errors import UserError
from supportbot.operations import backups
from supportbot.settings import Settings
from supportbot.tables import Connection, Message, ShopRecord
from supportbot.vault import KEY_FILE
from tests.shops import HAMMER, NOW, later, on_sqlite, submit
from tests.stand_ins import StandIn
from tests.stored import files_holding, stored_among

SECRETS = ("twilio-zxqv", "mail-zxqv")
CHANNELS = {
    "twilio_account_sid": "AC" + "1" * 32,
    "twilio_auth_token": "twilio-zxqv",
    "twilio_whatsapp_from": "+60120000109",
    "imap_url": "imaps://hello%40kedai.example:mail-zxqv@mail.kedai.example",
    "smtp_url": "smtps://hello%40kedai.example:mail-zxqv@mail.kedai.example",
}


@pytest.fixture
def bare(settings, counter, monkeypatch):
    """Settings whose environment names no channel. Nothing in these tests connects to one."""
    for name in ("TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN", "TWILIO_WHATSAPP_FROM"):
        monkeypatch.delenv(name)
    return Settings(home=settings.home, database_url=settings.database_url)


def token_in(live):
    live.refresh()
    return live.current().twilio_auth_token.get_secret_value()


def test_a_restore_without_the_key_brings_back_all_else_and_the_key_can_follow(counter, bare, run, tmp_path):
    counter.ask(HAMMER)
    with counter.database.writing() as session:
        stored_settings.store(session, bare, CHANNELS | {"public_url": "https://help.kedai.example"}, "aina")
    assert (token_in(LiveSettings(bare, counter.database)), stored_among(counter.database, *SECRETS)) == (
        SECRETS[0],
        [],
    )
    assert (bare.home / KEY_FILE).stat().st_mode & 0o777 == 0o600
    run("backup", file := tmp_path / "a.zip")
    archive, key = zipfile.ZipFile(file), (bare.home / KEY_FILE).read_text().strip()
    packed = b"".join(map(archive.read, archive.namelist()))
    assert [secret for secret in (*SECRETS, key) if secret.encode() in packed] == []

    assert KEY_FILE in run("restore", file, home=tmp_path / "new").stderr
    live = LiveSettings(moved := Settings(home=tmp_path / "new"), database := Database(moved.database))
    assert (token_in(live), live.current().imap, live.current().public_url) == ("", None, "https://help.kedai.example")
    assert stored_among(database, HAMMER, "Tukul Besi", "aina") == [HAMMER, "Tukul Besi", "aina"]
    assert token_in(LiveSettings(Settings(home=moved.home, secret_key=key), database)) == SECRETS[0]
    shutil.copy(bare.home / KEY_FILE, moved.home)
    assert (token_in(live), live.current().imap.host) == (SECRETS[0], "mail.kedai.example")
    assert KEY_FILE not in run("restore", file, "--replace", home=moved.home).stderr
    database.engine.dispose()


def test_secrets_from_before_there_was_a_key_are_sealed_once_every_host_can_have_it(counter, bare):
    with counter.database.writing() as session:
        session.get_one(ShopRecord, 1).channels = CHANNELS
        session.add(Connection(name="oauth old", state={"access": "a-zxqv", "refresh": "r-zxqv", "expires": 0}))
    if bare.database_url:
        stored_settings.seal_old_secrets(counter.database, bare)
        assert stored_among(counter.database, *SECRETS) == list(SECRETS)
        bare.secret_key = SecretStr("k" * 32)
    stored_settings.seal_old_secrets(counter.database, bare)
    assert (stored_among(counter.database, "zxqv"), files_holding(bare.home, "zxqv")) == ([], [])
    assert token_in(LiveSettings(bare, counter.database)) == SECRETS[0]


@on_sqlite
def test_a_mailboxs_tokens_are_sealed_and_a_restore_says_that_they_need_the_key(counter, bare, run, tmp_path):
    with StandIn() as provider:
        provider.answers["/token"] = [(200, {"access_token": "a-zxqv", "refresh_token": "r-zxqv", "expires_in": 3_600})]
        bare.oauth_token_url, bare.oauth_client_id = f"{provider.url}/token", "client"
        bare.oauth_refresh_token = SecretStr("r0")
        for minutes in (0, 30, 61):
            with later(minutes=minutes):
                assert MailSignIn(bare, counter.database).access_token() == "a-zxqv"
    assert [fields["refresh_token"] for _, fields, _ in provider.requests] == ["r0", "r-zxqv"]
    assert stored_among(counter.database, "zxqv") == []
    run("backup", tmp_path / "a.zip")
    assert KEY_FILE in run("restore", tmp_path / "a.zip", home=tmp_path / "new").stderr


@on_sqlite
def test_an_encrypted_backup_opens_only_whole_and_with_its_key(counter, run, tmp_path):
    counter.ask(HAMMER)
    earlier_key, key = (json.loads(run("encrypt-backups").stdout)["key"] for _ in range(2))
    run("backup", file := tmp_path / "a.zip.age")
    content = file.read_bytes()
    assert (zipfile.is_zipfile(file), stored_among(counter.database, key)) == (False, [])
    counter.ask("after the backup")
    faults = [
        (content, earlier_key, "does not open"),
        (content, "durian", "not a backup key"),
        (content[:-50], key, "damaged"),
        (content[:60], key, "damaged"),
        (content[:500] + bytes(8) + content[508:], key, "damaged"),
    ]
    for spoilt, given, cause in faults:
        (bad := tmp_path / "bad.zip.age").write_bytes(spoilt)
        with pytest.raises(UserError, match=cause):
            backups.restore(counter.database, bad, given)
    assert len(counter.messages("customer")) == 2
    ways = [(["--key", key], {}), ([], {"SUPPORTBOT_BACKUP_KEY": key}), ([], {"input": f"{key}\n"})]
    for flags, given in ways:
        assert run("restore", file, "--replace", *flags, **given).exit_code == 0
    assert [message.text for message in counter.rows(Message) if message.author == "customer"] == [HAMMER]
    run("encrypt-backups", "--off")
    assert zipfile.is_zipfile(json.loads(run("backup").stdout)["file"])


@on_sqlite
def test_nightly_backups_rotate_across_the_switch_to_encryption(counter, owner, settings):
    settings.backups_kept, kept = 2, []
    for hours in (0, 16, 40, 64):
        with later(hours=hours):
            backups.back_up_nightly(counter.database, settings, NOW.tzinfo)
        if hours == 16:
            assert "AGE-SECRET-KEY-" in submit(owner, "/health/backup-key").text
        kept.append([path.suffix for path in sorted(settings.backup_folder.glob("*"))])
    assert kept == [[], [".zip"], [".zip", ".age"], [".age", ".age"]]
