"""The sweep's requests: a GET of every route, and the searches and writes below. All are rolled back.

Each is about the most tagged movie, the most used tag and the busiest member. The worker's part is not timed.
"""

import html
import json
import logging
import re
import signal
import time
from datetime import timedelta
from string import Template
from urllib.parse import quote, urljoin

from django.contrib import admin
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Count
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from experiments.models import Experiment, Participant
from movielens.host.keys import create_key
from tagging.common.site import update_site
from tagging.models import JobRun, Member, ModerationAct, Movie, StoredSuggestion, Suspension, Tag
from tagging.site.members import member_of
from tagging.site.selectors import current_site
from tagging.survey.selectors import open_sheet

PASSWORD = "only for the sweep"
FOR_STAFF = ("/dashboard/", "/moderation/", "/admin/", "/api/v1/experiments/")
ROUTE_ARGUMENT = re.compile(r"<(?:\w+:)?(\w+)>")
FIGURE = re.compile(r'<img src="([^"]*svg=[^"]*)')

# An indented request sees what those above it did. A body is a form's, or JSON for the API.
REQUESTS = """
GET /movies/?q=the
GET /movies/?q=$title
GET /movies/?q=the+godfahter+prat
GET /movies/?page=200
GET /movies/?tag=$tag&tag=$tag2
GET /movies/?tag=$tag&without=$tag2
GET /movies/?genre=Drama
GET /movies/complete/?q=s
GET /tags/complete/?q=s
GET /movies/$movie_id/tags/complete/?q=s
GET /api/v1/movies/?q=the
GET /api/v1/movies/?tag=$tag&page_size=100
GET /api/v1/tags/?q=s
GET /moderation/tags/?q=s
GET /moderation/members/?q=s
GET /compare/?q=the
GET /dashboard/why/?movie=$title&member=$member_id
GET /dashboard/new-experiment/?design=panel
POST /movies/$movie_id/tags/ act=up:$tag_id
POST /movies/$movie_id/tags/ tags=one,two,three
GET /movies/$movie_id/report/?tag=$tag_id
POST /movies/$movie_id/report/ tag=$tag_id&reason=spam
GET /survey/
    POST /survey/$surveyed/ act=skip
POST /me/studies/ studies=out
POST /me/invitations/ invitations=on
POST /me/token/ token=make
POST /me/delete/ contributions=remove&password=$password
POST /moderation/tags/$tag_id/act/ kind=hide-everywhere
    POST /moderation/log/$act_id/undo/
GET /moderation/tags/$tag_id/merge/?into=$tag2
    POST /moderation/tags/$tag_id/merge/?into=$tag2
    POST /moderation/log/$act_id/undo/
POST /moderation/tags/$tag_id/correct/ kind=filing
POST /moderation/members/$member_id/ reason=timing
    POST /moderation/suspensions/$suspension_id/undo/
POST /dashboard/experiments/$study/manage/pause/ reason=timing
POST /dashboard/site/sign-up/links/ label=class&max_uses=10&last_day=$next_year
POST /dashboard/site/host/ name=another
POST /join/class/?pid=someone
    GET /join/class/task/$key/
    GET /join/class/task/$key/withdraw/
POST /api/v1/movies/$movie_id/tags/ {"name": $tag_json}
    DELETE /api/v1/movies/$movie_id/tags/$tag_id/
PUT /api/v1/movies/$movie_id/tags/$tag_id/thumb/ {"value": "up"}
POST /api/v1/movies/$movie_id/tags/$tag_id/report/ {"reason": "spam"}
POST /api/v1/survey/next/
    PUT /api/v1/survey/$surveyed/ratings/ {"ratings": [], "finish": false}
POST /api/v1/survey/next/
    POST /api/v1/survey/$surveyed/skip/
GET /api/v1/movies/$suggested/suggestions/
    POST /api/v1/movies/$suggested/suggestions/$suggestion/accept/
GET /api/v1/movies/$suggested/suggestions/
    POST /api/v1/movies/$suggested/suggestions/$suggestion/turn-down/
POST /api/v1/suggestions/ {"text": "A detective hunts a serial killer through a rainy city."}
DELETE /api/v1/me/token/
POST /api/v1/me/delete/ {"password": "$password", "remove_contributions": true}
POST /api/v1/host/rank/ $rank
POST /api/v1/host/items/ $items
POST /api/v1/host/events/ $events
"""


class Site(dict):
    """The site's clients, and the value of each $name in a command or a request."""

    def __init__(self, limit):
        self.limit = limit
        signal.signal(signal.SIGPROF, _give_up)
        logging.disable(logging.ERROR)  # a failure shows as its status
        update_site(survey_open=True, kind="demo")  # `simulate` refuses any other site that has logins
        movies = list(Movie.objects.order_by("-num_apps", "pk")[:1_000])
        tag, tag2 = Tag.objects.filter(pairs__movie=movies[0]).order_by("-num_apps", "pk")[:2]
        member = Member.objects.annotate(n=Count("applications")).order_by("-n", "pk").first()
        member.user = member.user or User.objects.create_user("busiest")
        member.user.set_password(PASSWORD)
        member.user.save()
        member.save()
        self.member, self.owner = member, member_of(User.objects.create_superuser("sweeper"))
        self.host_key = create_key(name="sweep", source="sweep", actor=None)[1]
        self.covered = set()

        items = [movie.public_id for movie in movies]
        event = {"type": "apply", "tag": tag.name, "time": time.time()}
        self.update(
            movie_id=movies[0].pk,
            item=items[0],
            title=quote(movies[0].title),
            tag_id=tag.pk,
            tag=quote(tag.name),
            tag_json=json.dumps(tag.name),
            tag2=quote(tag2.name),
            member_id=member.pk,
            password=PASSWORD,
            user="someone",
            name=current_site().default_ranker,
            next_year=(timezone.now() + timedelta(days=365)).date(),
            rank=json.dumps({"user": "someone", "items": items[:20]}),
            items=json.dumps({"items": [{"item": f"new-{n}", "title": f"Item {n}"} for n in range(1_000)]}),
            events=json.dumps({"events": [event | {"user": n % 50, "item": i} for n, i in enumerate(items)]}),
        )

    def __missing__(self, name):
        """These change as the sweep goes on. A row that doesn't exist gives 0, and so a 404."""
        if name == "surveyed":
            return (sheet := open_sheet(self.member)) and sheet.movie.pk
        launched = Experiment.objects.exclude(launched_at=None)
        rows = {
            "study": launched.filter(design="browsing").values_list("slug"),
            "act_id": ModerationAct.objects.values_list("pk"),
            "suspension_id": Suspension.objects.values_list("pk"),
            "run_id": JobRun.objects.values_list("pk"),
            "suggested": StoredSuggestion.objects.filter(position=1).values_list("reading"),
            "suggestion": StoredSuggestion.objects.filter(position=1).values_list("tag"),
            "key": Participant.objects.values_list("key"),
            "participant": Participant.objects.values_list("recruiter_id"),
        }
        return ((name in rows and rows[name].order_by("pk").last()) or [0])[0]

    def fill(self, text):
        return Template(text).substitute(self)

    def visit(self, pattern, only):
        """A row for each request that matches both patterns."""
        chains = [[f"GET /{path}"] for path in _paths()]
        chains += [lines.split("\n    ") for lines in re.split(r"\n(?! )", REQUESTS.strip())]
        for chain in chains:
            if re.search(self.fill(pattern), chain[0]) and any(map(only.search, chain)):
                with transaction.atomic():
                    for request in chain:  # it grows by each page's figures
                        row, figures = self._measure(request)
                        chain += figures
                        # Many a route refuses a plain GET, which is not worth a row.
                        if row[-1] in (200, 202, 500) or f"{request}\n" in REQUESTS:
                            yield row
                    transaction.set_rollback(True)

    def _measure(self, request):
        """A quick GET is sent twice, since the first may import modules and fill caches."""
        method, path, body = [*self.fill(request).split(" ", 2), ""][:3]
        client = Client(raise_request_exception=False, SERVER_NAME="localhost")
        if path.startswith("/api/v1/host/"):
            client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {self.host_key}"
        elif not path.startswith(("/join/", "/accounts/login/", "/accounts/signup/")):
            client.force_login((self.owner if path.startswith(FOR_STAFF) else self.member).user)
        kind = "application/json" if path.startswith("/api/") else "application/x-www-form-urlencoded"
        times, queries = [], []

        def count(execute, sql, *arguments):
            queries.append(sql)
            return execute(sql, *arguments)

        while not times or (method == "GET" and len(times) == 1 and times[0] < 5_000):
            queries.clear()
            start = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, self.limit)
            with connection.execute_wrapper(count):
                response = client.generic(method, path, body, kind)
                page = response.getvalue().decode(errors="replace")
            signal.setitimer(signal.ITIMER_PROF, 0)
            times.append(round(1_000 * (time.process_time() - start)))
        if response.status_code < (300 if method == "GET" else 400):
            self.covered.add(response.resolver_match.route)
        figures = [f"GET {urljoin(path, html.unescape(src))}" for src in FIGURE.findall(page)]
        return (request[:90], times[0], [*times, ""][1], len(queries), response.status_code), figures

    def not_covered(self):
        """Django's admin and allauth have many routes that the site doesn't offer."""
        ours = [route for route in _routes() if not route.startswith(("admin/", "accounts/"))]
        return [f"/{route}" for route in ours if route not in self.covered]


def _give_up(*_):
    raise TimeoutError  # which Django answers with a 500


def _routes(patterns=None, prefix=""):
    for pattern in patterns or get_resolver().url_patterns:
        route = prefix + str(pattern.pattern)
        yield from _routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def _paths():
    slugs = Experiment.objects.values_list("slug", flat=True)
    for route in _routes():
        if "(?P" not in route and "object_id" not in route:
            path = ROUTE_ARGUMENT.sub(r"$\1", route)
            yield from dict.fromkeys(path.replace("$slug", slug) for slug in slugs)
    for model in admin.site._registry:
        pages = f"admin/{model._meta.app_label}/{model._meta.model_name}/"
        yield f"{pages}?q=star"
        if row := model.objects.order_by("pk").first():
            yield from (f"{pages}{row.pk}/{page}/" for page in ("change", "history", "delete"))
