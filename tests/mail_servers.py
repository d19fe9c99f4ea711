"""A real IMAP server (Dovecot 2.3) and a real SMTP server (aiosmtpd) on loopback, and mail to put in them."""

import base64
import grp
import os
import pwd
import shutil
import ssl
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from imapclient import IMAPClient

from supportbot import clock
from tests.servers import free_port, is_listening, wait_for

PASSWORD = "made-up"  # also the one access token that the servers take
NURUL = "Nurul Huda <nurul@pelanggan.example>"

DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{certificate}
ssl_key = <{certificate}
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
mail_location = maildir:~/Maildir
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    special_use = \\Sent
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain}
  }}
  inet_listener imaps {{
    port = {encrypted}
  }}
}}
"""


class Authority:
    def __init__(self, folder):
        authority = trustme.CA()
        self.trusted, self.certificate = folder / "authority.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.trusted)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.certificate)

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate)
        return context


def dovecot_program():
    return shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")


@contextmanager
def dovecot(authority):
    """Any user name signs in, to its own mailbox. Yields the plain port, the encrypted one and the mail's folder."""
    user = pwd.getpwnam("dovecot") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user.pw_name)
        ports = {"plain": free_port(), "encrypted": free_port()}
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name, "password": PASSWORD}
        configuration = Path(folder, "dovecot.conf")
        configuration.write_text(DOVECOT.format(folder=folder, certificate=authority.certificate, **ports, **names))
        with subprocess.Popen([dovecot_program(), "-F", "-c", configuration]) as server:
            try:
                wait_for(lambda: server.poll() is not None or is_listening(ports["encrypted"]))
                yield *ports.values(), Path(folder, "mail")
            finally:
                server.terminate()


class PostOffice:
    """Each entry of `faults` spoils one mail: an SMTP answer, or "hang up" once it is recorded."""

    def __init__(self, dovecot, authority):
        self.plain_port, self.encrypted_port, folder = dovecot
        name = f"shop{uuid.uuid4().hex[:8]}"
        self.address, self._maildir = f"{name}@kedai.example", folder / name / "Maildir"
        self.raw, self.recipients, self.faults = [], [], []
        self._smtp = Controller(
            self,
            "127.0.0.1",
            free_port(),
            server_hostname="smtp.kedai.example",
            tls_context=authority.server_context(),
            require_starttls=True,
            auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1].password == PASSWORD.encode(), handled=False),
        )
        self.imap_url = f"imaps://{self.address}:{PASSWORD}@127.0.0.1:{self.encrypted_port}"
        self.smtp_url = f"smtp://{self.address}:{PASSWORD}@127.0.0.1:{self._smtp.port}"
        self.environment = {"SUPPORTBOT_IMAP_URL": self.imap_url, "SUPPORTBOT_SMTP_URL": self.smtp_url}

    def __enter__(self):
        self._smtp.start()
        self.other_client = IMAPClient("127.0.0.1", self.plain_port, ssl=False)
        self.other_client.normalise_times = False
        self.other_client.login(self.address, PASSWORD)
        return self

    def __exit__(self, *exception):
        self.other_client.shutdown()
        self._smtp.stop()

    def deliver(self, raw, folder="INBOX", at=None):
        self.other_client.append(folder, raw, msg_time=at or clock.now())

    def renumber(self):
        """As after a server's move: a new UIDVALIDITY and new UIDs."""
        arguments = ["-c", self._maildir.parents[2] / "dovecot.conf", "mailbox", "update", "-u", self.address]
        self.other_client.select_folder("INBOX")
        mails = self.other_client.fetch(uids := self.other_client.search("ALL"), ["BODY.PEEK[]"])
        self.other_client.delete_messages(uids)
        self.other_client.close_folder()
        subprocess.run(["doveadm", *arguments, "--uid-validity", "7", "INBOX"], check=True)
        for mail in mails.values():
            self.deliver(mail[b"BODY[]"])

    @property
    def sent(self):
        return [message_from_bytes(raw, policy=policy.default) for raw in self.raw]

    async def auth_XOAUTH2(self, server, arguments):
        expected = f"user={self.address}\1auth=Bearer {PASSWORD}\1\1"
        return AuthResult(success=base64.b64decode(arguments[1]).decode() == expected, handled=False)

    async def handle_DATA(self, server, session, envelope):
        fault = self.faults.pop(0) if self.faults else None
        if fault in (None, "hang up"):
            self.raw.append(envelope.original_content)
            self.recipients += envelope.rcpt_tos
        if fault == "hang up":
            server.transport.abort()
        return fault or "250 OK"


def mail(text, sender=NURUL, subject="Enquiry", files=(), **headers):
    """Headers are named with underscores, and files are (name, type, content)."""
    message = EmailMessage(policy.SMTP.clone(max_line_length=998))
    usual = {"From": sender, "To": "hello@kedai.example", "Subject": subject, "Date": format_datetime(clock.now())}
    usual["Message-ID"] = f"<{uuid.uuid4().hex}@pelanggan.example>"
    for name, value in (usual | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        message[name] = value
    message.set_content(text)
    for name, media_type, content in files:
        message.add_attachment(content, *media_type.split("/"), filename=name)
    return message.as_bytes()


def bounce(original, action="failed", status="5.1.1"):
    return f"""Return-Path: <>
From: MAILER-DAEMON@mx.kedai.example
Subject: Delivery report
Message-ID: <{uuid.uuid4().hex}@mx.kedai.example>
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b

See the report below.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; mx.kedai.example

Final-Recipient: rfc822; {original["To"]}
Action: {action}
Status: {status}
--b
Content-Type: text/rfc822-headers

Message-ID: {original["Message-ID"]}
--b--
""".encode()
