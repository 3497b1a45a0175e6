from contextlib import suppress
from smtplib import SMTPRecipientsRefused, SMTPServerDisconnected

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core.mail.backends.locmem import EmailBackend
from django.test import Client, override_settings

from movielens.accounts.services import delete_account
from tagging.errors import RefusedError
from tagging.models import AuditEntry, Member, SurveyInvitation, SurveySheet
from tagging.site.members import member_of, set_opted_out
from tagging.survey.invitations import (
    invitation_problems,
    invitations_wait,
    invite_members,
    send_invitations,
    unsubscribe_token,
)
from tagging.survey.selectors import survey_response
from tagging.survey.services import next_sheet, rate_tags, set_survey_open
from tests.factories import confirmed_user, make_movie

EVERYONE = ["ann@example.org", "bob@example.org", "cyd@example.org"]


@pytest.fixture
def users(db):
    set_survey_open(is_open=True, actor=None)
    return [confirmed_user(address[:3], address) for address in EVERYONE]


@pytest.fixture
def fail_once_for_bob(monkeypatch):
    def arrange(error):
        deliver, errors = EmailBackend.send_messages, [error]

        def send(backend, messages):
            if messages[0].to == ["bob@example.org"] and errors:
                raise errors.pop()
            return deliver(backend, messages)

        monkeypatch.setattr(EmailBackend, "send_messages", send)

    return arrange


def recipients(mailoutbox):
    return sorted(address for message in mailoutbox for address in message.to)


def test_each_member_who_can_be_invited_gets_one_email_of_their_own(users, mailoutbox, client, settings):
    settings.TAGLENS_URL = "https://films.example.org"
    User.objects.create_user("no address")
    EmailAddress.objects.create(user=User.objects.create_user("typo", "t@example.org"), email="t@example.org")
    confirmed_user("barred", "barred@example.org", is_active=False)
    set_opted_out(member=member_of(confirmed_user("out", "out@example.org")), opted_out=True)
    assert invite_members(actor=None) == 3
    send_invitations()
    send_invitations()
    with pytest.raises(RefusedError, match="Nobody is left"):
        invite_members(actor=None)
    assert recipients(mailoutbox) == EVERYONE and len(mailoutbox) == 3
    survey, _, opting_out = (word for word in mailoutbox[0].body.split() if word.startswith("https://films."))
    assert survey == "https://films.example.org/survey/"
    client.force_login(users[0])
    assert "Opt out of studies" in client.get(opting_out.removeprefix(settings.TAGLENS_URL)).text


def test_nothing_is_sent_while_the_survey_is_closed_or_to_one_who_has_since_opted_out(users, mailoutbox):
    invite_members(actor=None)
    set_survey_open(is_open=False, actor=None)
    send_invitations()
    with pytest.raises(RefusedError, match="Open the survey"):
        invite_members(actor=None)
    assert not mailoutbox and not invitations_wait()
    set_opted_out(member=member_of(users[0]), opted_out=True)
    set_survey_open(is_open=True, actor=None)
    send_invitations()
    assert recipients(mailoutbox) == EVERYONE[1:]


def test_invitations_outlast_a_mail_server_that_is_down(users, mailoutbox, monkeypatch):
    def refuse(backend):
        raise ConnectionRefusedError("Connection refused")

    invite_members(actor=None)
    with monkeypatch.context() as outage:
        outage.setattr(EmailBackend, "open", refuse)
        send_invitations()
    assert invitations_wait() and "Connection refused" in invitation_problems(9)[0].problem
    send_invitations()
    assert recipients(mailoutbox) == EVERYONE and not invitation_problems(9)


def test_invitations_are_kept_for_when_there_is_a_mail_server(users, mailoutbox, admin_client, tmp_path):
    no_server = override_settings(
        EMAIL_BACKEND="django.core.mail.backends.filebased.EmailBackend", EMAIL_FILE_PATH=tmp_path
    )
    with no_server:
        page = admin_client.post("/dashboard/survey/", {"act": "invite"}, follow=True).text
    assert "Nobody was invited" in page and states() == []
    invite_members(actor=None)
    with no_server:
        send_invitations()
    assert states() == ["waiting"] * 3
    send_invitations()
    assert recipients(mailoutbox) == EVERYONE


def states():
    return list(SurveyInvitation.objects.order_by("member__user").values_list("state", flat=True))


@pytest.mark.parametrize("command", ["RCPT", "DATA"])
@pytest.mark.parametrize("reply", ["550 No such user", "450 Try later"])
def test_a_refused_email_holds_up_no_other_and_can_be_sent_again(users, mail_server, command, reply):
    mail_server.replies[command, "bob@example.org"] = reply
    invite_members(actor=None)
    send_invitations()
    assert states() == ["sent", "refused", "sent"]
    mail_server.replies.clear()
    assert invite_members(actor=None) == 1
    send_invitations()
    assert sorted(mail_server.recipients()) == EVERYONE


@pytest.mark.parametrize(
    ("fault", "state", "named"),
    [
        ("password", "waiting", "535"),
        ("malformed sender", "refused", "TAGLENS_FROM_EMAIL"),
        ("refused sender", "refused", "code 550"),
    ],
)
def test_a_wrong_login_or_sender_shows_and_loses_no_invitation(
    users, mail_server, settings, fault, state, named
):
    if fault == "password":
        mail_server.password = "changed"
    elif fault == "malformed sender":
        settings.DEFAULT_FROM_EMAIL = "TagLens <taglens@"
    else:
        mail_server.replies["MAIL", "taglens@localhost"] = "550 Not your address"
    invite_members(actor=None)
    send_invitations()
    assert states() == [state] * 3 and named in invitation_problems(9)[0].problem


def test_one_click_unsubscribes_from_invitations_and_from_nothing_else(users, mail_server, settings):
    settings.TAGLENS_URL = "https://films.example.org"
    invite_members(actor=None)
    send_invitations()
    (link,) = mail_server.links("ann@example.org", "/unsubscribe/")
    assert f"<{link}>".encode() in mail_server.raw[0]
    assert mail_server.messages[0]["List-Unsubscribe"].strip() == f"<{link}>"
    assert mail_server.messages[0]["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    program, choices = Client(enforce_csrf_checks=True), Member.objects.order_by("user")
    assert "Stop survey invitations?" in program.get(link).text
    assert program.post(link[:-2] + "/").status_code == 404
    assert not choices.filter(unsubscribed=True)
    for _click in range(2):
        answer = program.post(link, {"List-Unsubscribe": "One-Click"})
        assert answer.status_code == 200 and "You have unsubscribed" in answer.text
    assert list(choices.values_list("unsubscribed", "opted_out")) == [(True, False), *[(False, False)] * 2]


def test_an_unsubscribed_member_is_not_invited_until_they_allow_it_again(users, mailoutbox, client):
    invite_members(actor=None)
    client.post(f"/accounts/unsubscribe/{unsubscribe_token(member_of(users[0]).pk)}/")
    send_invitations()
    assert recipients(mailoutbox) == EVERYONE[1:]
    with pytest.raises(RefusedError, match="Nobody is left"):
        invite_members(actor=None)
    client.force_login(users[0])
    assert "Allow invitations" in client.get("/me/settings/").text
    client.post("/me/invitations/", {"invitations": "on"})
    assert invite_members(actor=None) == 1


@pytest.mark.parametrize("error", [SMTPServerDisconnected("closed"), SystemExit()])
def test_an_email_that_may_have_gone_out_is_listed_and_never_repeated(
    users, mailoutbox, fail_once_for_bob, error
):
    fail_once_for_bob(error)
    invite_members(actor=None)
    with suppress(SystemExit):
        send_invitations()
    send_invitations()
    with pytest.raises(RefusedError, match="Nobody is left"):
        invite_members(actor=None)
    assert recipients(mailoutbox) == EVERYONE[::2]
    assert [(found.member.user, found.state) for found in invitation_problems(9)] == [
        (users[1], "unconfirmed")
    ]


def test_two_workers_send_each_invitation_once(users, mailoutbox, monkeypatch):
    def meanwhile(backend):
        monkeypatch.undo()
        send_invitations()

    invite_members(actor=None)
    monkeypatch.setattr(EmailBackend, "open", meanwhile)
    send_invitations()
    assert recipients(mailoutbox) == EVERYONE


def answer(user):
    sheet = next_sheet(member=member_of(user))
    rate_tags(member=member_of(user), movie=sheet.movie, stars={sheet.tags[0].id: 4}, finish=True)


def test_the_response_rate_counts_only_those_who_were_invited(users):
    make_movie(tags=dict.fromkeys("abcd", 1))
    assert survey_response().rate is None
    invite_members(actor=None)
    send_invitations()
    answer(users[0])
    next_sheet(member=member_of(users[1]))
    answer(User.objects.create_user("passer-by"))
    response = survey_response()
    assert (response.rate, response.respondents, response.stars[4]) == (pytest.approx(1 / 3), 2, 2)


def test_a_deleted_account_leaves_no_name_or_address_and_gets_no_email(users, mailoutbox, fail_once_for_bob):
    make_movie(tags=dict.fromkeys("abcd", 1))
    fail_once_for_bob(SMTPRecipientsRefused({"bob@example.org": (550, b"no bob@example.org here")}))
    invite_members(actor=None)
    answer(users[2])
    delete_account(user=users[2], remove_contributions=True)
    send_invitations()
    for user in users[:2]:
        delete_account(user=user, remove_contributions=False)
    left = str([*SurveyInvitation.objects.values(), *AuditEntry.objects.values()])
    assert not any(word in left for word in ("ann", "bob", "cyd", "@"))
    assert recipients(mailoutbox) == ["ann@example.org"]
    assert SurveyInvitation.objects.count() == 2 and not SurveySheet.objects.exists()
