"""Small panels, taken through the services that participants' pages call."""

import io
import json

from django.core.management import call_command

from experiments import results
from experiments.lifecycle import services as lifecycle
from experiments.panel import joining, tasks
from experiments.panel.choices import PanelChoices
from tests.factories import make_movie

ARMS = ("num-item-apps", "tag-length")
GENRES = ("Horror", "Animation")


def tagged_movies(count=6):
    """The first arm shows the shared, p and q tags of each movie, and the second the shared, long ones."""
    return [
        make_movie(
            f"Film {number}",
            genres=[GENRES[number % 2]],
            tags={
                f"shared by both arms {number}": 4 + number,
                f"p{number}": 3,
                f"q{number}": 2,
                f"a long tag {number}": 1,
                f"a longer tag {number}": 1,
            },
        )
        for number in range(count)
    ]


def draft_panel(slug="panel", participants=2, rankers=ARMS, **choices):
    choices = {"movies": 2, "checks": 0, "completion_code": "DONE42"} | choices
    choices.setdefault("guests", None if "return_url" in choices else True)
    design = {"name": slug, "rankers": rankers, "planned_raters": participants, "salt": slug}
    return lifecycle.draft_experiment(
        slug=slug, contact="lab@example.org", panel=PanelChoices(**choices), **design
    )


def launched_panel(slug="panel", **design):
    experiment = draft_panel(slug, **design)
    lifecycle.launch(experiment=experiment)
    return experiment


def likes_long_tags(judgement):
    return judgement.expected or ("up" if "long" in judgement.name else "down")


def work(participant, answer=likes_long_tags, movies=None):
    """Judge so many movies, or all."""
    while movies != 0 and (task := tasks.open_task(participant)):
        tasks.say_if_known(participant=participant, task_id=task.pk, knows=True)
        answers = {each.place: answer(each) for each in task.judgements.all()}
        tasks.judge(participant=participant, task_id=task.pk, answers=answers)
        movies = movies and movies - 1
    return participant


def take_part(experiment, recruiter_id="", **how):
    return work(joining.join(panel=experiment.panel, recruiter_id=recruiter_id), **how)


def opinions(number):
    """All like long tags and can't tell about q. Every other one likes the shared tag, and the first p."""
    liked = ("a long", *["shared"] * (number % 2), *["p"] * (number == 0))

    def answer(judgement):
        if judgement.is_check:
            return judgement.expected
        if judgement.name.startswith("q"):
            return "cant-tell"
        return "up" if judgement.name.startswith(liked) else "down"

    return answer


def finished_panel(**design):
    """Six careful people judge four movies each, one says yes to all, and one leaves after a movie."""
    experiment = launched_panel(participants=7, movies=4, checks=1, failures_allowed=0, **design)
    take_part(experiment, "id-left", answer=opinions(1), movies=1)
    experiment.panel.participants.update(seen_at="2020-01-01T00:00Z")  # so they have timed out
    take_part(experiment, "id-careless", answer=lambda _: "up")
    for number in range(6):
        take_part(experiment, f"id-{number}", answer=opinions(number))
    return experiment


def command(*arguments):
    out = io.StringIO()
    call_command("experiment", *map(str, arguments), "--json", stdout=out, stderr=io.StringIO())
    return json.loads(out.getvalue())


def finalised(experiment):
    lifecycle.finalise(experiment=experiment)
    return report_of(experiment)


def report_of(experiment):
    experiment.refresh_from_db()
    return results.count_result(experiment).report
