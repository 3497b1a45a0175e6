"""Finding the movie or member that staff have typed into a form or a command."""

import re
from dataclasses import dataclass

from django.db.models import Q
from django.utils.text import get_text_list

from experiments.models import Experiment, Participant
from experiments.panel.selectors import find_participant
from experiments.studies.selectors import pseudonym
from tagging.errors import RefusedError
from tagging.models import Member, Movie
from tagging.search.selectors import search_movies
from tagging.search.titles import TitleSearch
from tagging.site.selectors import current_site, worded
from tagging.text.ids import movie_id_of

MOVIE_HELP = "A title, or an id such as “id 296”."
MEMBER_HELP = "A username, a pseudonym or a recruiter’s id."
OTHER_MATCHES = 8

_NUMBER = "([0-9]{1,18})"


@dataclass(frozen=True)
class MovieMatch:
    movie: Movie
    others: list[Movie]


def find_movie(typed: str) -> MovieMatch:
    """Look up a title or an id. A bare number such as 1917 is tried as a title first."""
    if stated := re.fullmatch(rf"id:? *{_NUMBER}", typed, re.IGNORECASE):
        if movie := Movie.objects.filter(pk=movie_id_of(stated[1])).first():
            return MovieMatch(movie, [])
        raise RefusedError(worded(f"No movie has the id {stated[1]}."))
    by_title = TitleSearch(typed).with_every_word(OTHER_MATCHES + 1)
    by_id = list(Movie.objects.filter(pk=movie_id_of(typed.removeprefix("id "))))
    so_titled = [movie for movie in by_title if movie.title == typed] if by_id else []
    if not (found := list(dict.fromkeys([*so_titled, *by_id, *by_title]))):
        raise RefusedError(worded("No movie has that title or id. Try fewer words of its title."))
    return MovieMatch(found[0], found[1 : OTHER_MATCHES + 1])


def most_tagged_movies() -> list[Movie]:
    """Suggestions for a page on which no movie has been chosen yet."""
    return list(search_movies()[:OTHER_MATCHES])


def find_member(typed: str, study: Experiment | None = None) -> Member:
    """Look up a username, host's id, number, pseudonym or recruiter's id. Text that fits two is refused.

    The last two are looked for in `study`, or else in every study whose result is not yet frozen.
    """
    typed = typed.strip()
    studies = [study] if study else list(Experiment.objects.unfrozen())
    named = Q(pk__in=[pk for each in studies for pk in _called(typed, each)])
    # A panel's people have no account, and a recruiter's id may look like some member's number.
    if not (study and study.is_panel):
        named |= Q(user__username__iexact=typed)
        if typed and current_site().has_host:
            named |= Q(external_id=typed)
        # Pages write a member as “member 12 (ann)”, which may be pasted whole.
        if number := re.fullmatch(rf"(?:member *|id:? *)?{_NUMBER}(?: \(.+\))?", typed, re.IGNORECASE):
            named |= Q(pk=int(number[1]))
    found = list(Member.objects.filter(named).select_related("user").order_by("pk"))
    if not found:
        kind = "participant" if study and study.is_panel else "member"
        raise RefusedError(f"There is no {kind} “{typed}”.")
    if len(found) > 1:
        choices = [f"“{name_of(each)}”" for each in found]
        raise RefusedError(f"“{typed}” fits more than one member. Write {get_text_list([*choices])}.")
    return found[0]


def name_of(member: Member, study: Experiment | None = None) -> str:
    """What staff's pages call a member: their pseudonym within a study, and then the name that staff know."""
    known_as = str(member.user or (member.external_id if current_site().has_host else ""))
    if participant := Participant.objects.filter(member=member).select_related("panel__experiment").first():
        study, known_as = participant.panel.experiment, participant.recruiter_id
    name = pseudonym(study, member.pk) if study else str(member)
    return f"{name} ({known_as})" if known_as else name


def _called(typed: str, study: Experiment) -> list[int]:
    """The ids of the study's members who have that pseudonym or recruiter's id."""
    if alias := re.fullmatch(r"((?:m|sim)-[0-9a-f]{14})(?: \(.+\))?", typed):
        members = (study.consents if study.is_panel else study.exposures).values_list("member", flat=True)
        return [pk for pk in members.distinct() if pseudonym(study, pk) == alias[1]]
    found = find_participant(study.panel, typed) if study.is_panel else None
    return [found.member_id] if found and found.member_id else []
