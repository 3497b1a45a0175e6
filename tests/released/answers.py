"""Print, as JSON, what the site in TAGLENS_HOME answers. A release and today's code are asked the same.

    python answers.py FIXTURES [COMMAND ...]

Each COMMAND is a JSON list of words, and is run first.
So that it runs on both, this keeps to the public interface, but for `arms`, `score_files` and `wikipedia`.
"""

import csv
import io
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import django
import time_machine
from django.core.management import call_command
from django.test import Client, override_settings

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
# Of the fixtures' simulated members, and of no real site.
PASSWORD = "a fixture's password"
LOGINS = {"admin": "a" * 40, "member": "b" * 40, "zoë": "c" * 40}
TEXT = (
    "A detective hunts a serial killer through New York, in a dark story of murder, friendship and revenge."
)

_program = Client()


def command(*arguments):
    printed = io.StringIO()
    call_command(*map(str, arguments), stdout=printed)
    return printed.getvalue()


def ask(*arguments):
    return json.loads(command(*arguments, "--json"))


def api(login, route):
    headers = {"Authorization": f"Token {LOGINS[login]}"} if login else {}
    response = _program.get(f"/api/v1/{route}", headers=headers)
    assert response.status_code == 200, (route, response.text)
    return response.json()


def signed_in(login):
    browser = Client()
    response = browser.post("/accounts/login/", {"login": login, "password": PASSWORD})
    assert response.status_code == 302, f"{login} could not sign in"
    return browser


def rankings(movie):
    from tagging.ranking import RANKERS

    places = {"site": [], "movie": ["--movie", movie]}
    return {
        ranker: {place: ask("rank", "--ranker", ranker, *option) for place, option in places.items()}
        for ranker in RANKERS
    }


def api_answers(movies):
    public = ["movies/?page_size=50", "movies/?q=the", "movies/?tag=heists", "tags/?q=c", "genres/"]
    public += [f"movies/{movie}/" for movie in movies]
    own = ["me/", "me/tags/", "me/thumbs/", "survey/", *(f"movies/{movie}/suggestions/" for movie in movies)]
    routes = {None: public, "member": public + own, "zoë": [*public, "me/"], "admin": ["experiments/"]}
    return {
        login or "visitor": {route: api(login, route) for route in listed} for login, listed in routes.items()
    }


def arms(movies):
    from experiments.studies.live import live_study

    study = live_study()
    return {movie: [study.arm_of(member, movie).name for member in range(1, 101)] for movie in movies}


def pages(movies):
    admin = signed_in("admin")
    dashboards = ["", "experiments/finished/", "experiments/running/", "rankers/extended/", "survey/"]
    dashboards += ["suggestions/", "evaluation/"]
    addresses = [f"/movies/{movies[1]}/", "/me/", "/moderation/", "/moderation/log/", "/admin/auth/user/"]
    addresses += [f"/dashboard/{page}" for page in dashboards]
    summary = admin.get("/dashboard/evaluation/?csv=summary").content.decode("utf-8-sig")
    return {
        "statuses": {address: admin.get(address).status_code for address in addresses},
        "evaluation": {row[0]: row[1:4] for row in list(csv.reader(io.StringIO(summary)))[1:]},
    }


def running_study():
    """Its counts, which by now include the arms of what `api_answers` was shown."""
    report = ask("experiment", "report", "running")
    return {key: report[key] for key in ("state", "thumbs", "raters", "arms")}


def panels():
    asked = ("report", "preregistration", "participants")
    slugs = [study["slug"] for study in ask("experiment", "list") if study["design"] == "panel"]
    return {slug: {what: ask("experiment", what, slug) for what in asked} for slug in slugs}


def score_files(movie):
    from tagging.ranking import RANKERS
    from tagging.serving.rankers import site_rankers

    names = site_rankers().keys() - RANKERS.keys()
    return {name: ask("rank", "--ranker", name, "--movie", movie) for name in names}


def wikipedia(path):
    from tagging.suggest.language.words import phrase_key
    from tagging.suggest.wikipedia.index import WikipediaIndex

    keys = [phrase_key(word) for word in ("heist", "caper", "gang", "zeppelin")]
    return WikipediaIndex(path).features(keys).tolist()


def answers(fixtures):
    listed = api(None, "movies/?page_size=50")["results"]
    movies = sorted(movie["id"] for movie in listed)[:3]  # the second has moderated tags
    return {
        "rankings": rankings(movies[1]),
        "report": ask("experiment", "report", "finished"),
        "suggestions": ask("suggest_tags", TEXT),
        "api": api_answers(movies),
        "running study": running_study(),
        "arms": arms(movies),
        "panels": panels(),
        "score files": score_files(movies[1]),
        "pages": pages(movies),
        "wikipedia": wikipedia(fixtures / "wikipedia.index"),
    }


if __name__ == "__main__":
    django.setup()
    with time_machine.travel(NOW, tick=False), override_settings(ALLOWED_HOSTS=["testserver"]):
        for words in sys.argv[2:]:
            command(*json.loads(words))
        print(json.dumps(answers(Path(sys.argv[1]))))
