"""A real mail server on loopback, which demands TLS and a login."""

import re
import ssl
from contextlib import contextmanager
from email import message_from_bytes, policy

import environ
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.live import free_port


class MailServer:
    """`replies` maps a command and an address, such as ("RCPT", "a@example.org"), to a refusal."""

    def __init__(self, authority_file, context):
        self.port, self.password = free_port(), "secret"
        self.context, self.controller, self.logins = context, None, 0
        self.messages, self.raw, self.replies = [], [], {}
        # For a site that runs as a process of its own.
        self.environment = {
            "EMAIL_URL": f"smtp+tls://taglens:secret@127.0.0.1:{self.port}",
            "SSL_CERT_FILE": str(authority_file),
        }

    def start(self):
        self.controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="localhost",
            tls_context=self.context,
            require_starttls=True,
            authenticator=self.check_login,
            auth_required=True,
        )
        self.controller.start()

    def stop(self):
        if self.controller:
            self.controller.stop()
        self.controller = None

    def subjects(self):
        """Of mail to the admins, without the site's name."""
        return [message["Subject"].partition("] ")[2] for message in self.messages]

    def recipients(self):
        return [message["To"] for message in self.messages]

    def links(self, address, containing):
        bodies = [message.get_content() for message in self.messages if message["To"] == address]
        return [link for body in bodies for link in re.findall(r"https?://\S+", body) if containing in link]

    def check_login(self, server, session, envelope, mechanism, given):
        self.logins += 1
        return AuthResult(success=tuple(given) == (b"taglens", self.password.encode()), handled=False)

    async def handle_MAIL(self, server, session, envelope, address, options):  # noqa: N802
        if refusal := self.replies.get(("MAIL", address)):
            return refusal
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if refusal := self.replies.get(("RCPT", address)):
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if refusal := self.replies.get(("DATA", envelope.rcpt_tos[0])):
            return refusal
        self.raw.append(envelope.content)
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@contextmanager
def serving_mail(folder):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    server = MailServer(folder / "authority.pem", context)
    server.start()
    try:
        yield server
    finally:
        server.stop()


def send_through(server, settings, monkeypatch):
    """Point this process's site at the server, as EMAIL_URL would."""
    monkeypatch.setenv("SSL_CERT_FILE", server.environment["SSL_CERT_FILE"])
    for name, value in environ.Env.email_url_config(server.environment["EMAIL_URL"]).items():
        setattr(settings, name, value)
