from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.core.management.commands import sendtestemail

from movielens.ops.monitoring import mail
from tagging.site.mail import has_mail_server


class Command(sendtestemail.Command):
    """Django's command, but --admins means this site's admins, and a failure is explained in one line."""

    help = "Send a test mail to these addresses, or with --admins to the site's admins."

    def handle(self, *args: Any, **options: Any) -> None:
        to = [*options["email"], *(mail.admins() if options["admins"] else [])]
        if not to:
            raise CommandError("There is nobody to mail. Set TAGLENS_ADMINS, or give a superuser an address.")
        try:
            mail.send("Test mail", f"Mail from {settings.TAGLENS_URL} reaches you.\n", to)
        except mail.MailError as error:
            raise CommandError(str(error)) from error
        if not has_mail_server():
            raise CommandError("EMAIL_URL names no mail server, so the mail did not leave this machine.")
        self.stdout.write(f"The mail server accepted a mail for {', '.join(to)}.")
