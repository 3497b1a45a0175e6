"""Fills a live site from `taglens shell`: tagged movies, a running study, and logins with tokens."""

import random

from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import transaction
from rest_framework.authtoken.models import Token

from tagging.models import Member
from tagging.tags.services import apply_tag
from tests.factories import make_member, make_movie, make_running_experiment

MOVIES = range(1, 13)
TOKENS = [f"token{number}" for number in range(8)]


def fill():
    call_command("migrate", verbosity=0)
    chance = random.Random(1)
    with transaction.atomic():
        taggers = [Member.objects.create() for _ in range(6)]
        for movie in [make_movie(id=number) for number in MOVIES]:
            for number in chance.sample(range(12), 5):
                apply_tag(member=chance.choice(taggers), movie=movie, name=f"tag {number}")
        for token in TOKENS:
            Token.objects.create(user=User.objects.create_user(token), key=token)
        make_member("researcher", group="Researchers")
        make_running_experiment()
