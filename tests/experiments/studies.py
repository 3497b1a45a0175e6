"""Studies with thumbs in them, made through the services that pages call."""

from datetime import UTC, datetime, timedelta

from experiments.lifecycle import services as lifecycle
from experiments.models import Exposure
from experiments.results import count_result
from experiments.serving.services import set_thumb, show_tags
from experiments.studies.live import live_study
from tagging import clock
from tagging.models import Member, Tag
from tagging.tags.services import apply_tag
from tests.factories import make_movie

START = datetime(2024, 3, 1, tzinfo=UTC)
ARMS = ("num-item-apps", "tag-length")
TAGS = ("noir", "heist", "twist")


def day(number):
    return START + timedelta(days=number)


def on_day(number):
    return clock.at(day(number))


def draft(slug="study", **design):
    design = {"name": slug, "rankers": ARMS, "starts_at": START, "ends_at": day(10), "salt": slug} | design
    with on_day(-1):
        return lifecycle.draft_experiment(slug=slug, **design)


def launched(slug="study", **design):
    study = draft(slug, **design)
    with on_day(-1):
        lifecycle.launch(experiment=study)
    return study


def tagged_movie(tags=TAGS, id=None):
    movie, tagger = make_movie(id=id), Member.objects.create()
    for name in tags:
        apply_tag(member=tagger, movie=movie, name=name)
    movie.refresh_from_db()
    return movie


def rate(member, movie, **thumbs):
    """Open the movie's page, and thumb."""
    show_tags(movies=[movie], viewer=member, page=Exposure.Page.MOVIE)
    for name, value in thumbs.items():
        set_thumb(member=member, movie=movie, tag=Tag.objects.get(key=name), value=value)


def rate_with_a_winner(movies, raters=12):
    """The second arm's tags are liked, and the first's are not, but for some dissent."""
    members = [Member.objects.create() for _ in range(raters)]
    for number, member in enumerate(members):
        for arm in (0, 1):
            own = [movie for movie in movies if live_study().arm_of(member.pk, movie.pk).position == arm]
            if own:
                liking = 1 if arm else -1
                rate(member, own[0], noir=liking, heist=-liking if number % 6 == arm else liking)
    return members


def report_of(study):
    return count_result(study).report


def counts(report):
    """Ups and thumbs over all arms."""
    return sum(arm["ups"] for arm in report["arms"].values()), report["thumbs"]


def logged(report):
    """Ups and thumbs at the end of each day, over all arms."""
    days = {}
    for row in report["daily"]:
        if not row["bin"]:
            ups, thumbs = days.get(row["day"], (0, 0))
            days[row["day"]] = ups + row["ups"], thumbs + row["thumbs"]
    return list(days.values())


def tags_shown(report):
    return sum(arm["tags"] for arm in report["shown"].values())


def health(study, name):
    return next((c["status"], c["message"]) for c in report_of(study)["health"] if c["name"] == name)


def expose(study, *assignments):
    """Give each arm so many assignments, however the salt would have shared them out."""
    members = Member.objects.bulk_create(Member() for _ in range(sum(assignments)))
    arms = [arm for arm, number in zip(study.arms.all(), assignments, strict=True) for _ in range(number)]
    shown = {"movie": make_movie(), "page": "movie", "tag_ids": [], "density": 1, "shown_at": clock.now()}
    Exposure.objects.bulk_create(
        Exposure(experiment=study, arm=arm, member=member, **shown)
        for arm, member in zip(arms, members, strict=True)
    )
