"""Finding the movie or member that staff have typed into a form or a command."""

import re
from dataclasses import dataclass

from django.db.models import Q
from django.utils.text import get_text_list

from experiments.models import Experiment, Participant
from experiments.studies.selectors import pseudonym
from tagging.errors import RefusedError
from tagging.models import Member, Movie
from tagging.search.selectors import search_movies
from tagging.search.titles import TitleSearch

MOVIE_HELP = "A title, or an id such as “id 296”."
MEMBER_HELP = "A username, an id such as “member 12”, a pseudonym or a recruiter’s id."
OTHER_MATCHES = 8

_NUMBER = "([0-9]{1,18})"


@dataclass(frozen=True)
class MovieMatch:
    movie: Movie
    others: list[Movie]


def find_movie(typed: str) -> MovieMatch:
    """Look up a title or an id. A bare number such as 1917 is tried as a title first."""
    if stated := re.fullmatch(rf"id:? *{_NUMBER}", typed, re.IGNORECASE):
        if movie := Movie.objects.filter(pk=int(stated[1])).first():
            return MovieMatch(movie, [])
        raise RefusedError(f"No movie has the id {stated[1]}.")
    by_title = TitleSearch(typed).with_every_word(OTHER_MATCHES + 1)
    by_id = list(Movie.objects.filter(pk=int(typed))) if re.fullmatch(_NUMBER, typed) else []
    so_titled = [movie for movie in by_title if movie.title == typed] if by_id else []
    if not (found := list(dict.fromkeys([*so_titled, *by_id, *by_title]))):
        raise RefusedError("No movie has that title or id. Try fewer words of its title.")
    return MovieMatch(found[0], found[1 : OTHER_MATCHES + 1])


def most_tagged_movies() -> list[Movie]:
    """Suggestions for a page on which no movie has been chosen yet."""
    return list(search_movies()[:OTHER_MATCHES])


def find_member(typed: str, study: Experiment | None = None) -> Member:
    """Look up a username, id, pseudonym or recruiter's id. Text that fits two members is refused.

    The last two are looked for in `study`, or else in every study whose result is not yet frozen.
    """
    typed = typed.strip()
    studies = [study] if study else list(Experiment.objects.unfrozen())
    named = Q(user__username__iexact=typed) | Q(pk__in=_with_pseudonym(typed, studies))
    # Pages write a member as “member 12 (ann)”, which may be pasted whole.
    if number := re.fullmatch(rf"(?:member *|id:? *)?{_NUMBER}(?: \(\S+\))?", typed, re.IGNORECASE):
        named |= Q(pk=int(number[1]))
    participants = Participant.objects.filter(panel__in=[each.pk for each in studies], recruiter_id=typed)
    recruited = set(participants.exclude(recruiter_id="").values_list("member", flat=True))
    found = list(Member.objects.filter(named | Q(pk__in=recruited)).select_related("user").order_by("pk"))
    if not found:
        raise RefusedError(f"There is no member “{typed}”.")
    if len(found) > 1:
        choices = [f"“{name_of(each)}”" + " for the participant" * (each.pk in recruited) for each in found]
        raise RefusedError(f"“{typed}” fits more than one member. Write {get_text_list([*choices])}.")
    return found[0]


def name_of(member: Member) -> str:
    return f"{member} ({member.user})" if member.user else str(member)


def _with_pseudonym(typed: str, studies: list[Experiment]) -> list[int]:
    if not re.fullmatch(r"(m|sim)-[0-9a-f]{14}", typed):
        return []
    return [
        rater
        for study in studies
        for rater in study.credited_thumbs.values_list("member", flat=True).distinct()
        if pseudonym(study, rater) == typed
    ]
