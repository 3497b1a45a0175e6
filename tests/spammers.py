"""A member who has done one of everything, and all that a site stores of what its members did."""

from types import SimpleNamespace

from experiments.models import CreditedThumb
from movielens.accounts import sweeps
from tagging import clock
from tagging.models import Movie, MovieTag, Tag, ThumbCount
from tagging.moderation.services import report_tag
from tagging.moderation.sweeps import KINDS
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, record_search
from tests.experiments.studies import rate, tagged_movie
from tests.factories import make_member


def spammed_site():
    movie, spammer, bystander = tagged_movie(), make_member("spammer"), make_member("bystander")
    noir, heist, twist = map(find_tag, ("noir", "heist", "twist"))
    rate(spammer, movie, noir=-1, heist=1)
    rate(bystander, movie, noir=1)
    spam = apply_tag(member=spammer, movie=movie, name="cheap pills")
    apply_tag(member=spammer, movie=movie, name="twist")
    for member in (spammer, spammer, bystander):
        record_search(member=member, tag=noir)
    report_tag(member=spammer, movie=movie, tag=heist, reason="offensive")
    report_tag(member=bystander, movie=movie, tag=spam, reason="spam")
    about, now = {"movie": movie, "tag": noir}, clock.now()
    spammer.ratings.create(**about, stars=1, created_at=now)
    spammer.offers.create(**about, position=1, offered_at=now)
    spammer.turn_downs.create(**about, created_at=now)
    spammer.sheets.create(movie=movie, tag_ids=[noir.pk, twist.pk], drawn_at=now)
    return SimpleNamespace(movie=movie, spammer=spammer, bystander=bystander, spam=spam)


def events_of(member):
    """How many of each kind are on the site, for the kinds that have any."""
    counts = {kind.__name__: kind.objects.filter(member=member).count() for kind in KINDS}
    return {kind: count for kind, count in counts.items() if count}


def stored_state():
    """Every event with its id, and every counter."""
    tag_counters = "num_apps num_users num_items num_searches num_search_users ups thumbs num_raters".split()  # noqa: SIM905
    return {kind.__name__: list(kind.objects.order_by("pk").values()) for kind in (*KINDS, CreditedThumb)} | {
        "tags": list(Tag.objects.order_by("pk").values_list("key", *tag_counters)),
        "averages": [round(tag.user_avg_sum, 9) for tag in Tag.objects.order_by("pk")],
        "pairs": sorted(MovieTag.objects.values_list("movie", "tag", "num_apps", "ups", "thumbs")),
        "movies": sorted(Movie.objects.values_list("pk", "num_apps", "num_taggers")),
        "thumb counts": sorted(ThumbCount.objects.values_list("member", "tag", "ups", "thumbs")),
    }


def in_small_batches(monkeypatch, size=1):
    """So that a small account outlasts its request. The worker then comes only when a test calls it."""
    monkeypatch.setattr(sweeps, "BATCH", size)
    monkeypatch.setattr(sweeps, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(sweeps.jobs, "wake_worker", lambda task: None)
