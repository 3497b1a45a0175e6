"""A panel on the simulated clock. Its participants use only the services that real ones' pages call."""

from datetime import datetime, timedelta
from random import Random

from experiments.models import Judgement, Panel, Task
from experiments.panel import joining, tasks
from experiments.panel.planning import SECONDS_A_MOVIE, SECONDS_A_TAG, reading_minutes
from experiments.simulation.taste import Taste
from tagging import clock
from tagging.text.tags import tag_key

Answer = Judgement.Answer

# The probabilities that a participant skips a movie, and that they can't tell about a tag.
SKIPS = 0.15
CANT_TELL = 0.05
# Each works at a pace of their own, in multiples of the times that a plan assumes.
PACES = (0.6, 1.4)


class Recruits:
    """People who take a panel one after another. Each finishes, and passes every attention check."""

    def __init__(self, *, panel: Panel, taste: Taste, rng: Random) -> None:
        self.panel, self.taste, self.rng = panel, taste, rng
        self.now: datetime = panel.experiment.starts_at

    def take_part(self, number: int) -> None:
        """Take one participant from consent to the end. `number` selects their taste."""
        pace = self.rng.uniform(*PACES)
        with clock.at(self._after(pace * reading_minutes(self.panel) * 60)):
            participant = joining.join(panel=self.panel, recruiter_id=f"simulated-{number + 1}")
        while task := tasks.open_task(participant):
            if task.state == Task.State.OFFERED:
                knows = self.rng.random() >= SKIPS
                with clock.at(self._after(pace * SECONDS_A_MOVIE)):
                    tasks.say_if_known(participant=participant, task_id=task.pk, knows=knows)
            else:
                movie = task.pool_movie.movie_id
                answers = {each.place: self._answer(number, movie, each) for each in task.judgements.all()}
                with clock.at(self._after(pace * SECONDS_A_TAG * len(answers))):
                    tasks.judge(participant=participant, task_id=task.pk, answers=answers)

    def _answer(self, number: int, movie: int, judgement: Judgement) -> str:
        if judgement.is_check:
            return judgement.expected or Answer.DOWN
        key = tag_key(judgement.name)
        if not self.taste.has_opinion(movie, key) or self.rng.random() < CANT_TELL:
            return Answer.CANT_TELL
        likes = self.rng.random() < self.taste.liking(number, movie, key)
        return Answer.UP if likes else Answer.DOWN

    def _after(self, seconds: float) -> datetime:
        self.now += timedelta(seconds=seconds)
        return self.now
