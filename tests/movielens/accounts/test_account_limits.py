import pytest
from django.contrib.auth.models import User
from django.test import Client

from experiments.models import Participant
from movielens.accounts.adapter import AccountAdapter
from movielens.accounts.limits import limit_guesses
from movielens.common.limits import TooOftenError
from tests.experiments.panels import launched_panel, tagged_movies
from tests.factories import confirmed_user, make_member

pytestmark = pytest.mark.django_db


def sign_in(name, password, address="192.0.2.1"):
    return Client(REMOTE_ADDR=address).post("/accounts/login/", {"login": name, "password": password})


def test_guessing_at_an_account_is_cut_off_from_every_address_for_five_minutes(time_machine):
    time_machine.move_to("2026-03-01 10:00Z", tick=False)
    make_member("iris")
    for number, name in enumerate(["iris", "IRIS", " Iris", "\N{LATIN SMALL LETTER DOTLESS I}ris", "iris"]):
        assert "not correct" in sign_in(name, "wrong", f"192.0.2.{number}").text
    refusal = sign_in("iris", "iris").text
    assert "5 failed sign-ins in five minutes per account" in refusal
    assert "TAGLENS_FAILURES_PER_ACCOUNT" in refusal
    time_machine.shift(300)
    assert sign_in("iris", "iris").status_code == 302


def test_guessing_at_many_accounts_is_cut_off_and_signing_in_between_does_not_help(set_limit):
    set_limit("failures at an address", 3)
    make_member("ada")
    for name in "abc":
        assert sign_in("ada", "ada").status_code == 302
        assert "not correct" in sign_in(name, "wrong").text
    assert "3 failed sign-ins in ten minutes per network address" in sign_in("ada", "ada").text
    assert sign_in("ada", "ada", "192.0.2.2").status_code == 302


def all_under_way(request, results):
    """Each password check ends only after all the later ones have. Gives the answers, earliest first."""
    answers = []

    def check_password():
        if results[1:]:
            answers.extend(all_under_way(request, results[1:]))
        return results[0]

    try:
        answer = limit_guesses(request, "ada", check_password)
    except TooOftenError:
        answer = "refused"
    return [*answers, answer]


def test_right_passwords_under_way_are_no_failures(rf):
    assert all_under_way(rf.post("/"), ["ada"] * 120) == ["ada"] * 120


def test_guesses_sent_at_once_learn_no_more_than_the_limit(rf):
    assert all_under_way(rf.post("/"), ["ada"] + [None] * 7) == [None] * 5 + ["refused"] * 3


def test_a_new_password_lets_a_member_who_was_cut_off_back_in():
    make_member("ada")
    for _ in range(5):
        sign_in("ada", "wrong")
    AccountAdapter().set_password(User.objects.get(), "a new one")
    assert sign_in("ada", "a new one").status_code == 302


@pytest.mark.parametrize(
    ("route", "action", "variable"),
    [
        ("signup", "sign-ups", "TAGLENS_SIGN_UPS"),
        ("login", "sign-ins", "TAGLENS_SIGN_INS"),
        ("password/reset", "password resets", "TAGLENS_PASSWORD_RESETS"),
        ("password/reset/key/1-x", "password resets", "TAGLENS_PASSWORD_RESETS"),
        ("password/change", "account changes", "TAGLENS_ACCOUNT_CHANGES"),
        ("reauthenticate", "account changes", "TAGLENS_ACCOUNT_CHANGES"),
        ("email", "account changes", "TAGLENS_ACCOUNT_CHANGES"),
    ],
)
def test_each_form_is_limited_and_names_its_limit(client, member, set_limit, route, action, variable):
    set_limit(action, 2)
    url = f"/accounts/{route}/"
    answers = [
        send(url) for send in (client.get, client.post, client.post, client.post, client.put, client.get)
    ]
    assert [answer.status_code == 429 for answer in answers] == [False, False, False, True, True, False]
    assert "The limit is 2 " in answers[3].text and variable in answers[3].text
    assert 0 < int(answers[3]["Retry-After"]) <= 600


def test_one_mailbox_gets_five_reset_emails_a_minute(client, mailoutbox):
    confirmed_user("ada", "ada@example.org", "ada")
    for email in ["ada@example.org", "ADA@example.org"] * 3:
        page = client.post("/accounts/password/reset/", {"email": email})
    assert len(mailoutbox) == 5
    assert "TAGLENS_RESET_EMAILS" in page.text


@pytest.mark.slow
def test_joining_a_panel_is_limited_but_coming_back_is_not(set_limit):
    tagged_movies()
    launched_panel(participants=5)
    set_limit("joins", 2)
    answers = [Client().post(f"/join/panel/?pid={pid}") for pid in "abca"]
    assert [answer.status_code for answer in answers] == [302, 302, 429, 302]
    assert "2 panel joins in ten minutes" in answers[2].text and "TAGLENS_PANEL_JOINS" in answers[2].text
    assert Participant.objects.count() == 2
    assert Client(REMOTE_ADDR="192.0.2.2").post("/join/panel/?pid=c").status_code == 302
