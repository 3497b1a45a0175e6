"""Make a release's fixtures: a small site, what it saves and exports, and what it answers.

    cd CHECKOUT_OF_THE_RELEASE && PYTHONPATH=. python PATH/tests/released/build.py NEW_FOLDER

The films are the demo's, with model-written synopses and tags, and all members are simulated.
This script uses the release's internals, so the next release may have to adapt it.
"""

import csv
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from random import Random

import django
import time_machine
from answers import LOGINS, NOW, PASSWORD, ask, command

HERE = Path(__file__).parent
DAY = timedelta(days=1)
START = NOW.replace(hour=0) - 9 * DAY
ARTICLES = {
    "Heist": "A heist is a [[robbery]] that a [[gang]] has planned.",
    "Robbery": "The [[police]] look into a robbery, and into a [[heist]].",
    "Gang": "A gang may plan a [[caper|heist]] or a [[robbery]], and fears the police.",
    "Police": "They arrest a [[gang]].",
}


def build_site():
    # Models can be imported only once Django is set up.
    from allauth.account.models import EmailAddress
    from django.contrib.auth.models import Group, User
    from django.test import Client
    from rest_framework.authtoken.models import Token

    from experiments.lifecycle import exclusions
    from experiments.lifecycle import services as lifecycle
    from experiments.serving.services import set_thumb
    from experiments.simulation import study
    from experiments.simulation.crowd import Crowd
    from experiments.simulation.scenario import Scenario, study_visits
    from experiments.simulation.taste import Taste
    from movielens.accounts.services import delete_account
    from movielens.demo import community, loading
    from movielens.demo.catalogue import aptness, read_films
    from movielens.moderation.services import merge
    from tagging import clock, tasks
    from tagging.common.access import GROUP_PERMISSIONS
    from tagging.common.site import update_site
    from tagging.models import Member, Movie, MovieTag, Site, Tag
    from tagging.moderation.renaming import rename_tag
    from tagging.moderation.services import moderate, report_tag, undo
    from tagging.site.members import member_of
    from tagging.suggestions import services as offers
    from tagging.survey import invitations
    from tagging.survey import services as survey
    from tagging.tags.services import apply_tag
    from tagging.training import evaluation, versions

    command("migrate")
    update_site(kind=Site.Kind.SIMULATED, loaded=True)
    films = read_films()[::5]
    taste = Taste(1, stars=aptness(films))
    vars(community).update(MEMBERS=70, LIST_MAKERS=9, RATERS=45, SURVEYED=45, SEARCHES=80)
    community.list_names = lambda films: ["seen at the cinema", "my top 100"]
    with clock.at(START - DAY):
        loading._store_community(films, taste)
        study.run_nightly_jobs()

    def run_study(slug, rankers, start, days):
        scenario = Scenario(
            members=40, raters=35, page_views=60, days=4, seed=days, median_thumbs=5, skew=0.6
        )
        crowd = Crowd(source=loading.SOURCE, taste=taste, rng=Random(days))
        with clock.at(start):
            experiment = lifecycle.draft_experiment(
                slug=slug,
                name=f"The {slug} study",
                rankers=rankers,
                weights=[2, 1, 1][: len(rankers)],
                starts_at=start,
                ends_at=start + days * DAY,
                planned_raters=scenario.raters,
                salt=slug,
            )
        study.launch_study(experiment)
        visits = study_visits(scenario, start, crowd.rng)
        study.live_through(crowd, visits, start=start, end=start + 4 * DAY, each_night=lambda: None)
        return experiment

    finished = run_study("finished", ["num-item-apps", "extended"], START, days=4)
    with clock.at(finished.ends_at - timedelta(seconds=1)):
        rater = finished.credited_thumbs.earliest("pk").member
        exclusions.exclude_member(experiment=finished, member=rater, reason="A script")
        exclusions.exclude_period(
            experiment=finished, starts_at=START + DAY, ends_at=START + 1.5 * DAY, reason="An outage"
        )
    study.finish_study(finished)
    run_opt_in_study(START + 4.25 * DAY)
    running = run_study("running", lifecycle.PAPER_ARMS, START + 5 * DAY, days=90)
    lifecycle.pause(experiment=running, reason="A check")
    lifecycle.resume(experiment=running)
    command("experiment", "create", "draft")

    users = {
        name: User.objects.create_user(name, password=PASSWORD)
        for name in (*LOGINS, "staff", "left", "spammer")
    }
    for name, user in users.items():
        member_of(user)
        if name in LOGINS:
            Token.objects.create(user=user, key=LOGINS[name])
    for name in ("member", "zoë"):
        users[name].email = f"{users[name].pk}@example.org"
        users[name].save()
        EmailAddress.objects.create(user=users[name], email=users[name].email, primary=True)
    User.objects.filter(username="admin").update(is_staff=True, is_superuser=True)
    User.objects.filter(username="staff").update(is_staff=True)
    users["staff"].groups.set(Group.objects.filter(name__in=GROUP_PERMISSIONS))
    Member.objects.filter(user=users["zoë"]).update(opted_out=True)
    admin, member, leaver = users["admin"], member_of(users["member"]), member_of(users["left"])

    movie, other = Movie.objects.order_by("pk")[:2]
    for name in ("Amélie", "C#", "=1+1", 'a "quoted"; word', "東京", "NA", "heists", "heist"):
        apply_tag(member=member, movie=movie, name=name)
    apply_tag(member=leaver, movie=other, name="left behind")
    delete_account(user=users["left"], remove_contributions=False)
    Client(headers={"Authorization": f"Token {LOGINS['member']}"}).get(f"/api/v1/movies/{other.pk}/")
    tags = [pair.tag for pair in MovieTag.objects.filter(movie=other).order_by("pk")]
    for tag, value in zip(tags, (1, -1, 1), strict=False):
        set_thumb(member=member, movie=other, tag=tag, value=value)
    for tag, reason in zip(tags[2:], ("spoiler", "offensive", "spam", "spam", "spam"), strict=False):
        report_tag(member=member, movie=other, tag=tag, reason=reason)
    for tag, kind in zip(tags[2:], ("spoiler", "hide-on-movie", "hide-everywhere", "dismiss"), strict=False):
        moderate(kind=kind, tag=tag, movie=other, actor=admin)
    undo(act=moderate(kind="spoiler", tag=tags[0], movie=other, actor=admin), actor=admin)
    rename_tag(tag=Tag.objects.get(name="C#"), name="C sharp", actor=admin)
    merge(source=Tag.objects.get(name="heists"), target=Tag.objects.get(name="heist"), actor=admin)

    survey.set_survey_open(is_open=True, actor=admin)
    invitations.invite_members(actor=admin)
    invitations.send_invitations()
    survey.skip_movie(member=member, movie=survey.next_sheet(member=member).movie)
    for finish in (True, False):
        sheet = survey.next_sheet(member=member)
        stars = {tag.id: 1 + place for place, tag in enumerate(sheet.tags[:4])}
        survey.rate_tags(member=member, movie=sheet.movie, stars=stars, finish=finish)

    command("train", "--priors=refit")
    command("train")
    versions.pin_version(ranker="extended", version=2, actor=admin, reason="To keep")
    add_score_file(movie, other)
    run_panels(taste)
    add_moderation_and_site(admin, member, users["spammer"], other)
    evaluation.request_evaluation(options=evaluation.Options(shuffles=1))
    tasks.evaluate_rankers()
    for movie in Movie.objects.order_by("pk"):
        if offered := offers.offer_suggestions(movie=movie, viewer=member).tags:
            offers.accept_suggestion(member=member, movie=movie, tag=Tag.objects.get(pk=offered[0].id))
            offers.turn_down_suggestion(member=member, movie=movie, tag=Tag.objects.get(pk=offered[-1].id))
            break
    tasks.refresh_features()
    study.run_nightly_jobs()
    command("experiment", "report", "running")


def run_opt_in_study(start):
    from experiments.lifecycle import services as lifecycle
    from experiments.serving import consent
    from experiments.simulation import study
    from tagging import clock
    from tagging.models import Member

    with clock.at(start):
        experiment = lifecycle.draft_experiment(
            slug="opt-in",
            name="The opt-in study",
            rankers=["num-item-apps", "concise"],
            ends_at=start + DAY / 2,
            opt_in=True,
            contact="lab@example.org",
            salt="opt-in",
        )
        lifecycle.launch(experiment=experiment)
        agrees, declines = Member.objects.order_by("pk")[:2]
        consent.consent(member=agrees, study_id=experiment.pk)
        consent.decline(member=declines, study_id=experiment.pk)
    study.finish_study(experiment)


def add_score_file(*movies):
    """Two versions of one ranker."""
    path = Path(os.environ["TAGLENS_HOME"], "scores.csv")
    for sign in (1, -1):
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = [(m.pk, pair.tag.name, sign * pair.pk / 8) for m in movies for pair in m.pairs.all()]
            csv.writer(file).writerows([("movieId", "tag", "score"), *rows])
        command("add_ranker", "my-scores", path)


def run_panels(taste):
    """One has closed and had its ids erased. Its next wave is running, with one person midway."""
    from experiments.lifecycle.services import draft_experiment
    from experiments.models import Experiment
    from experiments.panel import joining
    from experiments.panel.choices import PANEL_ARMS, PanelChoices
    from experiments.simulation import study
    from experiments.simulation.panel import Recruits
    from tagging import clock

    choices = PanelChoices(movies=3, checks=1, failures_allowed=0, completion_code="DONE42")
    with clock.at(START + 6 * DAY):
        panel = draft_experiment(
            slug="panel",
            name="A panel",
            rankers=PANEL_ARMS,
            planned_raters=8,
            panel=choices,
            salt="simulated-1",
            simulated=True,
        )
    study.launch_study(panel)
    recruits = Recruits(panel=panel.panel, taste=taste, rng=Random(1))
    for number in range(8):
        recruits.take_part(number)
    command("experiment", "report", "panel")
    command("experiment", "erase-ids", "panel")
    wave = Experiment.objects.get(slug=ask("experiment", "next-wave", "panel")["slug"])
    recruits = Recruits(panel=wave.panel, taste=taste, rng=Random(2))
    for number in (8, 9):
        recruits.take_part(number)
    joining.join(panel=wave.panel, recruiter_id="Midway")


def add_moderation_and_site(admin, member, spammer, movie):
    from experiments.serving.services import set_thumb
    from movielens.moderation.services import suspend
    from tagging.models import Tag
    from tagging.moderation import corrections
    from tagging.site import services as owning
    from tagging.site import sign_up
    from tagging.site.members import member_of
    from tagging.tags.services import apply_tag

    for name in ("on my shelf", "caper", "robbery"):
        apply_tag(member=member, movie=movie, name=name)
    shelf, caper, robbery = (Tag.objects.get(name=name) for name in ("on my shelf", "caper", "robbery"))
    corrections.mark_filing_label(tag=shelf, is_one=True, actor=admin)
    corrections.mark_near_duplicates(tag=caper, other=robbery, same=True, actor=admin)
    apply_tag(member=member_of(spammer), movie=movie, name="buy now")
    set_thumb(member=member_of(spammer), movie=movie, tag=caper, value=-1)
    suspend(member=member_of(spammer), reason="Spam", actor=admin)
    owning.edit_site(values={"name": "Film Club"}, actor=admin)
    sign_up.make_link(label="A class", max_uses=30, last_day=(NOW + 30 * DAY).date(), actor=admin)


def write_dump(path):
    pages = [(title, "", text) for title, text in ARTICLES.items()]
    pages.append(("Caper", '<redirect title="Heist" />', ""))
    body = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{number}</id>{redirect}"
        f"<revision><id>{number}</id><text>{text}</text></revision></page>"
        for number, (title, redirect, text) in enumerate(pages, 1)
    )
    spaces = '<namespaces><namespace key="0" /></namespaces>'
    path.write_text(f"<mediawiki><siteinfo>{spaces}</siteinfo>{body}</mediawiki>")
    return path


def save_fixtures(home, folder):
    from django.db import connection

    command("backup", folder / "backup.zip")
    command("export_data", home / "data")
    command("experiment", "export", "finished", home / "study")
    command("experiment", "export", "panel", home / "panel")
    for name in ("data", "study", "panel"):
        shutil.make_archive(folder / name, "zip", home / name)
    command("build_wikipedia_index", write_dump(home / "dump.xml"), folder / "wikipedia.index")
    connection.close()
    (folder / "db.sqlite3.xz").write_bytes(lzma.compress((home / "db.sqlite3").read_bytes()))


def record(folder):
    def printed(script, *arguments):
        return subprocess.check_output([sys.executable, HERE / script, *arguments])

    (folder / "answers.json.xz").write_bytes(lzma.compress(printed("answers.py", folder)))
    surface = json.loads(printed("surface.py"))
    (folder / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")


if __name__ == "__main__":
    fixtures = Path(sys.argv[1]).resolve()
    fixtures.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(TAGLENS_HOME=scratch, DJANGO_SETTINGS_MODULE="movielens.settings")
        os.environ.update(DATABASE_URL="", CELERY_BROKER_URL="", EMAIL_URL="dummymail://")
        os.environ.update(TAGLENS_ALLOWED_HOSTS="testserver")
        django.setup()
        with time_machine.travel(NOW - timedelta(hours=1)):
            build_site()
            save_fixtures(Path(scratch), fixtures)
        record(fixtures)
