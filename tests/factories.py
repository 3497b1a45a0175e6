"""Small sites for tests, built through the same services as real ones."""

from datetime import timedelta
from itertools import count

from allauth.account.models import EmailAddress
from django.contrib.auth.models import Group, User
from django.db import transaction

from experiments.models import Arm, Experiment
from tagging import clock
from tagging.models import Genre, Member, Movie, TrainedModel
from tagging.ranking import LinearModel
from tagging.search.indexing import index_movies
from tagging.serving.rankers import store_payload
from tagging.site.members import member_of
from tagging.tags.events import Event, Kind, create_tags, store_events
from tagging.tags.fit import store_fits
from tagging.text.tags import clean_tag, tag_key
from tagging.training.versions import store_versions

PAPER_ARMS = ("num-item-apps", "all-implicit", "all-implicit-explicit")
_numbers = count(1_000_001)


def make_movie(title="Lantern, The (1999)", id=None, genres=(), tags=None):
    """`tags` maps each tag to the number of members who apply it."""
    movie = Movie(id=id or next(_numbers))
    movie.set_title(title)
    movie.save()
    index_movies([movie.pk])
    movie.genres.set(Genre.objects.get_or_create(name=name)[0] for name in genres)
    names = [clean_tag(name) for name, applications in (tags or {}).items() for _ in range(applications)]
    with transaction.atomic():  # as one batch, which takes a tenth of the time
        found = {key: tag.merged_into or tag for key, tag in create_tags(names).items()}
        members = Member.objects.bulk_create(Member() for _ in names)
        store_events(
            [
                Event(Kind.APPLY, member, movie.pk, found[tag_key(name)], clock.now(), spelling=name)
                for member, name in zip(members, names, strict=True)
            ]
        )
    if tags:
        store_fits(movie.pairs.all())
    movie.refresh_from_db()
    return movie


def confirmed_user(username, email, password=None, **fields):
    user = User.objects.create_user(username, email, password, **fields)
    EmailAddress.objects.create(user=user, email=email.lower(), primary=True, verified=True)
    return user


def make_member(username=None, group=None):
    """A member with a login, whose password is their name. A group makes them staff."""
    username = username or f"member{next(_numbers)}"
    user = User.objects.create_user(username, password=username, is_staff=group is not None)
    if group:
        user.groups.add(Group.objects.get(name=group))
    return member_of(user)


def make_running_experiment(rankers=PAPER_ARMS, slug="study"):
    start = clock.now() - timedelta(days=1)
    experiment = Experiment.objects.create(
        slug=slug,
        name=slug,
        salt=slug,
        starts_at=start,
        ends_at=start + timedelta(days=92),
        launched_at=start,
    )
    for position, ranker in enumerate(rankers):
        Arm.objects.create(experiment=experiment, position=position, name=ranker, ranker=ranker)
    return experiment


def rank_by_votes():
    """Give `concise` and `extended` a model that ignores words, so that counts set the order."""
    model = LinearModel(("votes",), (0.0,), (1.0,), (1.0,), trained=True)
    fields = {"payload": store_payload(model), "trained": True, "accepted": True, "cutoff": clock.now()}
    store_versions([TrainedModel(ranker=name, **fields) for name in ("concise", "extended")])
