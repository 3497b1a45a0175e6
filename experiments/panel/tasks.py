"""The steps of a participant's task. Each step names its movie's task, so it is safe to send twice."""

from collections import Counter
from collections.abc import Mapping
from random import Random

from django.db import transaction

from experiments.models import (
    CreditedThumb,
    Experiment,
    Exposure,
    Judgement,
    Panel,
    Participant,
    PoolMovie,
    Task,
)
from experiments.panel.selectors import finishers
from tagging import clock
from tagging.common.site import audit, lock_site
from tagging.errors import RefusedError
from tagging.models import MovieTag, Tag, Thumb
from tagging.tags.selectors import surviving_ids

Answer = Judgement.Answer
THUMBS: dict[str, int] = {Answer.UP: Thumb.UP, Answer.DOWN: Thumb.DOWN}


def open_task(participant: Participant) -> Task | None:
    return participant.tasks.filter(ended_at=None).select_related("pool_movie__movie__synopsis").first()


def movies_judged(participant: Participant) -> int:
    return participant.tasks.filter(state=Task.State.JUDGED).count()


def offer_movie(participant: Participant) -> None:
    """Draw their next movie from the density bin in which they have judged fewest, or finish."""
    so_far = list(participant.tasks.values_list("pool_movie", "pool_movie__bin", "state"))
    judged = Counter(number for _, number, state in so_far if state == Task.State.JUDGED)
    unseen = participant.panel.pool.exclude(pk__in=[pk for pk, _, _ in so_far]).order_by("movie")
    if judged.total() >= participant.panel.movies or not (left := list(unseen.values_list("pk", "bin"))):
        _finish(participant)
        return
    fewest = min(judged[number] for _, number in left)
    drawn = _seeded_rng(participant, len(so_far)).choice(
        [pk for pk, number in left if judged[number] == fewest]
    )
    participant.tasks.create(pool_movie_id=drawn)


@transaction.atomic
def say_if_known(*, participant: Participant, task_id: int, knows: bool) -> bool:
    """Draw the movie's tags, or skip to another movie. Return False if this step was already taken."""
    if not (task := _lock_task(participant, task_id, Task.State.OFFERED)):
        return False
    if knows and _draw_tags(task):
        task.state = Task.State.JUDGING
        task.save()
    else:
        _end(task, Task.State.PASSED)
    return True


@transaction.atomic
def judge(*, participant: Participant, task_id: int, answers: Mapping[int, str]) -> bool:
    """Store the answers, which are keyed by each tag's place. Return False if they were already stored."""
    if not (task := _lock_task(participant, task_id, Task.State.JUDGING)):
        return False
    judgements = list(task.judgements.all())
    for judgement in judgements:
        judgement.answer = answers.get(judgement.place, "")
        if judgement.answer not in Answer.values:
            raise RefusedError("Please answer every tag. If you are not sure, choose “Can’t tell”.")
    Judgement.objects.bulk_update(judgements, ["answer"])
    participant.failed_checks += any(each.fails_check for each in judgements)
    participant.save()
    if participant.member_id and not participant.panel.experiment.is_over:
        _credit(task, judgements)
    _end(task, Task.State.JUDGED)
    return True


def _lock_task(participant: Participant, task_id: int, state: Task.State) -> Task | None:
    lock_site()
    try:
        participant.refresh_from_db()
    except Participant.DoesNotExist:
        raise RefusedError("The draft has changed since this walk-through began.") from None
    participant.panel = Panel.objects.select_related("experiment").get(pk=participant.panel_id)
    if task := participant.tasks.filter(pk=task_id, state=state).select_related("pool_movie").first():
        participant.seen_at = clock.now()
        participant.save()
    return task


def _draw_tags(task: Task) -> bool:
    """Store the arms' tags that are still visible, in random order. Return False if there are none."""
    participant, drawn = task.participant, task.pool_movie
    today = surviving_ids([tag for tags in drawn.lists for tag in tags])
    pairs = MovieTag.objects.visible().filter(movie=drawn.movie_id, tag__in=today.values(), spoiler=False)
    names = dict(pairs.values_list("tag", "tag__name"))
    lists = [list(dict.fromkeys(today[tag] for tag in tags if today[tag] in names)) for tags in drawn.lists]
    if not (asked := sorted(set().union(*lists))):
        return False
    rng = _seeded_rng(participant, drawn.movie_id, "tags")
    lines = [Judgement(tag_id=tag, name=names[tag]) for tag in asked]
    checks = _check_lines(drawn, asked, rng) if _has_check(participant) else []
    task.shows_counts = _has_counts(participant)
    if task.shows_counts:
        at_launch = drawn.counts or {}
        for line in lines:  # of two tags that were merged since, the larger count is shown
            line.count = max(count for tag, count in at_launch.items() if today[int(tag)] == line.tag_id)
        for check in checks:  # a line without a count would stand out
            check.count = rng.choice(lines).count
    lines += checks
    rng.shuffle(lines)
    for place, line in enumerate(lines, 1):
        line.task, line.place = task, place
        line.positions = [tags.index(line.tag_id) + 1 if line.tag_id in tags else None for tags in lists]
    Judgement.objects.bulk_create(lines)
    return True


def _check_lines(drawn: PoolMovie, asked: list[int], rng: Random) -> list[Judgement]:
    """A check asks for one Yes and one No, so that giving the same answer to everything always fails it."""
    if drawn.check_ids is None:
        return [
            Judgement(name=f"Attention check: choose “{answer.label}” here", expected=answer)
            for answer in (Answer.UP, Answer.DOWN)
        ]
    # A panel that 0.2.0 launched keeps the checks that it preregistered.
    tags = list(Tag.objects.visible().filter(pk__in=drawn.check_ids).exclude(pk__in=asked).order_by("pk"))
    return [Judgement(tag=tag, name=tag.name) for tag in rng.sample(tags, min(1, len(tags)))]


def _has_check(participant: Participant) -> bool:
    """Whether the current movie holds an attention check. The checks are spread evenly over the task."""
    panel = participant.panel
    middles = ((2 * number + 1) * panel.movies // (2 * panel.checks) for number in range(panel.checks))
    return movies_judged(participant) in middles


def _has_counts(participant: Participant) -> bool:
    """Whether the current movie shows counts. Places in the task are drawn, so a skip changes nothing."""
    panel = participant.panel
    places = _seeded_rng(participant, "counts").sample(range(panel.movies), panel.movies_with_counts)
    return movies_judged(participant) in places


def _credit(task: Task, judgements: list[Judgement]) -> None:
    """Write the rows that the analysis reads: one for each answer and each arm that chose its tag."""
    participant, drawn, now = task.participant, task.pool_movie, clock.now()
    experiment = participant.panel.experiment
    about = {
        "experiment": experiment,
        "member_id": participant.member_id,
        "movie_id": drawn.movie_id,
        "page": Exposure.Page.COUNTS if task.shows_counts else Exposure.Page.PANEL,
        "density": drawn.density,
    }
    credited = []
    for arm in experiment.arms.all():
        chosen = {each.positions[arm.position]: each for each in judgements if each.positions[arm.position]}
        if not chosen:
            continue
        tag_ids, model_id = [chosen[place].tag_id for place in sorted(chosen)], drawn.model_ids[arm.position]
        exposure = Exposure.objects.create(arm=arm, tag_ids=tag_ids, model_id=model_id, shown_at=now, **about)
        credited += [
            CreditedThumb(
                arm=arm,
                exposure=exposure,
                tag_id=each.tag_id,
                value=value,
                position=place,
                set_at=now,
                **about,
            )
            for place, each in sorted(chosen.items())
            if (value := THUMBS.get(each.answer))
        ]
    CreditedThumb.objects.bulk_create(credited)


def _end(task: Task, state: Task.State) -> None:
    task.state, task.ended_at = state, clock.now()
    task.save()
    offer_movie(task.participant)


def _finish(participant: Participant) -> None:
    """Anyone who began may finish and get their code, but finishing after the close does not count."""
    panel, now = participant.panel, clock.now()
    experiment = panel.experiment
    participant.finished_at, participant.late = now, experiment.is_over
    participant.save()
    if (
        participant.member_id
        and not participant.late
        and finishers(panel).count() >= experiment.planned_raters
    ):
        Experiment.objects.filter(pk=experiment.pk).update(filled_at=now)
        action = f"Closed, as {experiment.planned_raters:,} participants had finished"
        audit(actor=None, subject=experiment.subject, action=action)


def _seeded_rng(participant: Participant, *step: object) -> Random:
    """Seeded by the study's secret salt, so that a simulation can be repeated."""
    who = participant.member_id or participant.key
    return Random(repr((participant.panel.experiment.salt, who, *step)))
