import re
from importlib import import_module

import pytest
from allauth.account.models import EmailAddress
from django.apps import apps
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.auth.models import User

from tagging.catalogue.services import OWN_IDS
from tagging.models import Movie, Synopsis
from tagging.site.selectors import current_site
from tagging.tags.counters import find_differences
from tests.factories import make_movie
from tests.needs import ROOT

pytestmark = pytest.mark.django_db


def run(name):
    (operation,) = import_module(f"movielens.migrations.{name}").Migration.operations
    operation.code(apps, None)


# An account's address, its rows as (address, primary, verified), and the rows that should be left.
STATES = {
    "sound": ("a", [("a", True, True), ("b", False, False)], [("a", True, True), ("b", False, False)]),
    "lost to a pending change": ("", [("b", False, False)], [("b", False, False)]),
    "cleared by an admin": ("", [("a", True, True), ("b", False, False)], []),
    "replaced by an admin": ("c", [("a", True, False), ("c", False, False)], [("c", True, False)]),
    "marked verified by an admin": ("a", [("a", True, False), ("b", False, True)], [("a", True, False)]),
    "in two letter cases": ("A", [("a", True, True), ("A", False, False)], [("a", True, True)]),
    "two pending": ("", [("b", False, False), ("c", False, False)], [("c", False, False)]),
}


@pytest.mark.parametrize(("present", "before", "after"), STATES.values(), ids=STATES)
def test_an_upgrade_drops_former_addresses_and_changes_no_present_one(present, before, after):
    user = User.objects.create(username="ada", email=present)
    for email, primary, verified in before:
        EmailAddress.objects.create(user=user, email=email, primary=primary, verified=verified)
    run("0001_drop_former_addresses")
    assert list(EmailAddress.objects.order_by("pk").values_list("email", "primary", "verified")) == after
    assert User.objects.get().email == present


def test_an_upgrade_renumbers_a_negative_movie_with_all_that_it_has(client):
    Synopsis.objects.create(
        movie=make_movie(id=-1, genres=["Noir"], tags={"heist": 2}), text="A lamp is lit."
    )
    make_movie("Torch (2001)", id=1)
    run("0002_renumber_negative_movies")
    kept, moved = Movie.objects.order_by("pk")
    assert kept.pk == 1 and moved.pk in OWN_IDS
    page = client.get(moved.get_absolute_url()).text
    assert all(text in page for text in ("Noir", "heist", "A lamp is lit."))
    assert list(find_differences()) == []


def test_an_upgrade_flags_the_movies_added_in_the_admin_for_good():
    staff = User.objects.create(username="staff")
    histories = {-1: [ADDITION], 1: [ADDITION, CHANGE], 2: [CHANGE], 3: [ADDITION, DELETION], 4: []}
    for pk, acts in histories.items():
        movie = make_movie(f"Film {pk}", id=pk)
        for act in acts:
            LogEntry.objects.log_actions(staff.pk, [movie], act)
    run("0002_renumber_negative_movies")
    run("0003_flag_movies_added_in_admin")
    staff.delete()
    assert {movie.title for movie in Movie.objects.filter(added_in_admin=True)} == {"Film -1", "Film 1"}


def test_an_upgrade_keeps_the_default_ranker_of_a_site_in_use():
    keep_the_default = import_module("tagging.migrations.0014_concise_for_new_sites").keep_the_default
    keep_the_default(apps, None)
    assert current_site().default_ranker == "concise"
    make_movie()
    keep_the_default(apps, None)
    assert current_site().default_ranker == "extended"


def test_no_migration_imports_code_that_may_change():
    own_code = re.compile(r"^\s*(from|import) (\.|tagging|experiments|movielens)", re.MULTILINE)
    sources = {path: path.read_text(encoding="utf-8") for path in ROOT.glob("*/migrations/0*.py")}
    assert sources
    assert [path for path, source in sources.items() if own_code.search(source)] == []
