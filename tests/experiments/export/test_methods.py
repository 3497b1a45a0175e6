"""methods.md states what happened to a study, and nothing that did not."""

import json
import re
from datetime import timedelta

import pytest

from experiments.export.files import export_study
from experiments.lifecycle import exclusions
from experiments.lifecycle import services as lifecycle
from experiments.models import Experiment, StoredReport
from experiments.studies.erasing import erase_answers
from movielens.moderation.services import merge, suspend, undo
from tagging import clock
from tagging.common.site import audit
from tagging.models import ModerationAct, Tag, TrainedModel
from tagging.moderation.services import moderate
from tests.experiments.panels import finalised, launched_panel, tagged_movies, take_part
from tests.experiments.studies import day, launched, on_day, rate, tagged_movie
from tests.factories import make_member, make_movie

pytestmark = pytest.mark.django_db
EVENTS = ("log records", "merge", " hid ", "looked", "erased", "stopped", "changed")


def methods(study, folder):
    study.refresh_from_db()
    export_study(experiment=study, folder=folder)
    return (folder / "methods.md").read_text()


def logged(written):
    return re.findall(r"^- 2024-(.*)", re.sub(r"m-[0-9a-f]{14}", "M", written), re.MULTILINE)


def tag(key):
    return Tag.objects.get(key=key)


def hide(key, movie=None):
    kind = ModerationAct.Kind.HIDE_ON_MOVIE if movie else ModerationAct.Kind.HIDE_EVERYWHERE
    return moderate(kind=kind, tag=tag(key), movie=movie, actor=None)


def test_a_messy_panel(tmp_path):
    movies = tagged_movies(2)
    with on_day(0):
        panel = launched_panel(participants=9)
        people = {name: take_part(panel, name) for name in ("ann", "bob", "cyd", "dee", "eve", "fay")}
        exclusions.exclude_named(experiment=panel, member="ann", reason="A test by ann")
    with on_day(1):
        lifecycle.pause(experiment=panel, reason="An <b>outage</b>.\n\nSorry")
        merge(source=tag("q0"), target=tag("p0"), actor=None)
        hide("a long tag 1", movies[1])
    with on_day(2):
        lifecycle.resume(experiment=panel)
        lifecycle.extend(experiment=panel, ends_at=panel.ends_at + timedelta(days=1), reason="Slow")
        lifecycle.look(experiment=panel)
        exclusions.exclude_named(experiment=panel, member="bob", reason="Too quick")
    with on_day(2.5):
        lifecycle.stop(experiment=panel, reason="No money")
        exclusions.exclude_named(experiment=panel, member="cyd", reason="A bot")
        erase_answers(participant=people["dee"])
        exclusions.erase_named(experiment=panel, member="eve", reason="They asked")
    with on_day(3):
        hide("p1")
        written = methods(panel, tmp_path)
    for sentence in (
        "**Not final.** The panel has closed",
        "Of 6 who consented, 2 withdrew or had their answers erased, and are in no analysis",
        "gave this warning: “2 of 6 who began have not finished, or have withdrawn.”",
        "We looked at the differences on 2024-03-03 00:00 UTC",
        "We stopped it early, on 2024-03-03 12:00 UTC.",
        "moderators made 1 merge of tags (“q0” into “p0”) and hid 1 tag on a single movie.",
    ):
        assert sentence in written
    assert logged(written) == [
        "03-01 00:00: Excluded member M (“A test by [participant]”).",
        r"03-02 00:00: Paused (“An \<b>outage\</b>. Sorry”).",
        "03-03 00:00: Resumed.",
        "03-03 00:00: Extended from 2024-06-01 00:00 to 2024-06-02 00:00 UTC (“Slow”).",
        "03-03 00:00: Looked at the differences before the close.",
        "03-03 00:00: Excluded member M (“Too quick”).",
        "03-03 12:00: Stopped early (“No money”).",
        "03-03 12:00: Excluded member M (“A bot”).",
        "03-03 12:00: A participant withdrew.",
        "03-03 12:00: Erased a participant’s answers (“They asked”).",
    ]
    assert "Not final" not in (finalised(panel) and methods(panel, tmp_path))


def test_a_tidy_panel_has_no_events_whatever_happened_to_other_tags(tmp_path):
    tagged_movies(2)
    panel = launched_panel()
    make_movie(tags={"elsewhere": 1, "else where": 1})
    merge(source=tag("else where"), target=tag("elsewhere"), actor=None)
    hide("elsewhere")
    take_part(panel), take_part(panel)
    finalised(panel)
    written = methods(panel, tmp_path)
    assert "when the planned 2 had finished." in written and "only from its close" in written
    assert not [word for word in EVENTS if word in written]


def test_a_panel_that_a_release_froze_is_not_said_to_have_been_unseen(tmp_path):
    tagged_movies(2)
    panel = launched_panel()
    take_part(panel, "ann")
    exclusions.exclude_named(experiment=panel, member="ann", reason="A bot")
    with clock.at(panel.ends_at):
        released = {key: value for key, value in finalised(panel).items() if key != "looked_at"}
    del released["contrasts"][0]["claimed"]
    StoredReport.objects.update(text=json.dumps(released))
    written = methods(panel, tmp_path)
    assert "Its result was on view to us while it ran. It ran to its end date" in written
    assert "and did not fill." in written


def test_a_panel_that_ran_through_the_upgrade_says_that_it_departs_from_its_preregistration(tmp_path):
    tagged_movies(2)
    panel = launched_panel()
    Experiment.objects.update(looked_at=panel.starts_at)
    assert "the analysis is stricter than was preregistered" in methods(panel, tmp_path)


def test_a_messy_browsing_study(tmp_path):
    with on_day(-2):
        movies = [tagged_movie() for _ in range(12)]
        earlier = hide("twist")
    study, (ann, bo) = launched(rankers=("num-item-apps", "all-implicit")), (make_member(), make_member())
    with on_day(1):
        for movie in movies:
            rate(ann, movie, noir=1)
        rate(bo, movies[0], noir=-1)
        undo(act=earlier, actor=None)
        merge(source=tag("heist"), target=tag("noir"), actor=None)
        suspend(member=bo, reason="Spam", actor=None)
        exclusions.exclude_period(experiment=study, starts_at=day(0), ends_at=day(0.5), reason="False start")
        model = TrainedModel.objects.create(
            ranker="all-implicit",
            version=9,
            payload={},
            created_at=day(1),
            cutoff=day(1),
            trained=True,
            accepted=True,
        )
        study.exposures.filter(pk=study.exposures.filter(arm__position=1).latest("pk").pk).update(model=model)
        for ranker in ("all-implicit", "extended"):
            audit(actor=None, subject=f"ranker:{ranker}", action=f"Pinned {ranker} v9")
        lifecycle.extend(experiment=study, ends_at=day(12), reason="Too few raters")
    with on_day(11):
        lifecycle.pause(experiment=study, reason="An outage")
    with on_day(13):
        written = methods(study, tmp_path)
    for sentence in (
        "Of the 2 members who saw any list, 1 met every arm.",
        "moderators made 1 merge of tags (“heist” into “noir”) and undid 1 act of moderation.",
        "The ranker of all-implicit changed: members saw 2 versions of its model.",
        "The ranker of all-implicit was untrained on this site for part of the time",
        "Without the exclusions, 13 thumbs count",
    ):
        assert sentence in written
    assert logged(written) == [
        "03-02 00:00: Counted again, as “heist” was merged into “noir”.",
        "03-02 00:00: A moderator suspended a member, and withdrew their tags and thumbs.",
        "03-02 00:00: Excluded member M (“A moderator suspended this member”).",
        "03-02 00:00: Excluded 2024-03-01 00:00 to 2024-03-01 12:00 UTC (“False start”).",
        "03-02 00:00: Pinned all-implicit v9.",
        "03-02 00:00: Extended from 2024-03-11 00:00 to 2024-03-13 00:00 UTC (“Too few raters”).",
        "03-12 00:00: Paused (“An outage”).",
    ]


def test_a_tidy_browsing_study_has_no_events(study, ann, tmp_path):
    with on_day(1):
        rate(ann, tagged_movie(), noir=1)
    with on_day(10):
        written = methods(study, tmp_path)
    assert "Of the 1 member who saw any list, none met every arm." in written
    assert "It ran to its end date, " in written and not [word for word in EVENTS if word in written]


def test_the_methods_say_what_the_shipped_model_learned_from(tmp_path):
    tagged_movies()
    panel = launched_panel(rankers=("all-implicit", "concise"))
    lifecycle.look(experiment=panel)
    written = methods(panel, tmp_path)
    assert "all-implicit was untrained on this site, and had its starter weights." in written
    assert re.search("concise was untrained on this site, and had the model that .* model-written", written)
