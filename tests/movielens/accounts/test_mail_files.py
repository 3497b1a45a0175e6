import re

import pytest
from django.contrib.auth.models import User
from django.core.mail import EmailMessage, get_connection

from movielens.accounts import services
from movielens.accounts.services import delete_account
from tagging.site.mail import account_header, delete_mail_of, mail_files
from tests.factories import confirmed_user

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def mail_in_files(settings, tmp_path):
    settings.EMAIL_BACKEND = "django.core.mail.backends.filebased.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path


def recipients():
    lines = [line for path in mail_files() for line in path.read_text().splitlines()]
    return sorted(line.removeprefix("To: ") for line in lines if line.startswith("To: "))


def test_mail_to_former_and_pending_addresses_goes_with_the_account(
    client, django_capture_on_commit_callbacks
):
    ann = confirmed_user("ann", "former@example.org")
    confirmed_user("bob", "bob@example.org")
    for email in ("former@example.org", "bob@example.org"):
        client.post("/accounts/password/reset/", {"email": email})
    services.set_address(user=ann, email="ann@example.org")
    client.force_login(ann)
    for email in ("mistyped@example.org", "pending@example.org"):
        client.post("/accounts/email/", {"action_add": "", "email": email})
    assert recipients() == [f"{name}@example.org" for name in ("bob", "former", "mistyped", "pending")]

    with django_capture_on_commit_callbacks(execute=True):
        delete_account(user=ann, remove_contributions=False)
    assert recipients() == ["bob@example.org"]
    left = re.findall(r"\w+", "".join(path.read_text() for path in mail_files()))
    assert ("ann" in left, "bob" in left) == (False, True)


def test_others_mail_in_the_same_file_stays(django_capture_on_commit_callbacks):
    ann, bob = (User.objects.create_user(name, f"{name}@example.org") for name in ("ann", "bob"))
    get_connection().send_messages(
        [
            EmailMessage(to=["Ann@example.org"]),  # as an earlier release wrote it
            EmailMessage(to=["joann@example.org"], body="To ann@example.org"),
            EmailMessage(to=["ann@example.org"], headers=account_header(bob)),
        ]
    )
    with django_capture_on_commit_callbacks() as on_commit:
        delete_mail_of(ann)
    assert len(recipients()) == 3
    on_commit[0]()
    assert recipients() == ["ann@example.org", "joann@example.org"]
