"""A participant's pages. Their link opens the task and nothing else, and makes no account or session.

They work without cookies. They need no CSRF token, since no cookie authorises a write: the key in the
address does.
"""

from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from experiments.dashboard.common import get_panel
from experiments.models import Judgement, Panel, Participant, Task
from experiments.panel import joining, tasks
from experiments.panel.links import id_in_link
from experiments.panel.planning import measure_lists, minutes_each
from experiments.panel.pool import preview_pool
from experiments.panel.preregistration import full_debrief, read_preregistration
from experiments.studies.erasing import erase_answers
from movielens.common.limits import TooOftenError, address_of, count_against_limit
from movielens.common.refusals import refusal_as_message
from tagging.common.access import RESEARCHERS, may_act_as, researchers_only
from tagging.errors import RefusedError

COOKIE = "panel-{}"
COOKIE_SECONDS = 180 * 24 * 3_600

page = require_http_methods(["GET", "HEAD", "POST"])


@csrf_exempt
@page
@never_cache
def join(request: HttpRequest, slug: str) -> HttpResponse:
    panel, keys = get_panel(slug), _keys_of_browser(request)
    ticket = request.POST.get("ticket") or joining.new_secret()
    try:
        recruiter_id = id_in_link(request.META.get("QUERY_STRING", ""))
        key = joining.key_for(panel, recruiter_id, ticket)
        earlier = joining.find_returning(panel, recruiter_id=recruiter_id, keys=keys)
        if earlier and recruiter_id:
            return _open_task(earlier, [*keys, key])
        if request.method == "POST":
            count_against_limit("joins", address_of(request))
            participant = joining.join(panel=panel, recruiter_id=recruiter_id, keys=keys, key=key)
            return _open_task(participant, [key])
        if earlier:
            return _render(request, "returning", panel, {"earlier": earlier})
        joining.check_place(panel, recruiter_id=recruiter_id, keys=keys)
    except joining.EarlierWaveError as error:
        return _notice(request, panel, error.heading, str(error), may_be_another=not recruiter_id)
    except joining.NoPlaceError as error:
        return _notice(request, panel, error.heading, str(error))
    except TooOftenError as error:
        refusal = _notice(request, panel, "Too many have joined from your network", str(error))
        refusal.status_code, refusal["Retry-After"] = 429, error.seconds
        return refusal
    minutes = read_preregistration(panel.preregistration)["minutes_each"]
    context = {"minutes": minutes, "is_researcher": may_act_as(request.user, RESEARCHERS), "ticket": ticket}
    return _render(request, "consent", panel, context)


def declined(request: HttpRequest, slug: str) -> HttpResponse:
    advice = (
        "Nothing about you has been stored. If a recruiter’s site sent you, you can return the study there."
    )
    return _notice(request, get_panel(slug), "Thank you for considering it", advice)


@researchers_only
@page
@never_cache
def walk_through(request: HttpRequest, slug: str) -> HttpResponse:
    panel = get_panel(slug)
    try:
        if request.method == "POST":
            return redirect(joining.start_walkthrough(panel=panel))
        pool = list(panel.pool.all()) or preview_pool(panel)
    except RefusedError as error:
        messages.error(request, str(error))
        return redirect(panel.experiment)
    minutes = minutes_each(panel, measure_lists(pool)) if pool else None
    return _render(request, "consent", panel, {"minutes": minutes, "is_walkthrough": True})


@csrf_exempt
@page
@never_cache
def task(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    participant = _participant(slug, key)
    context = _about(participant, key)
    if request.method == "POST":
        try:
            if not _take_step(request, participant):
                messages.info(request, "You had already answered that page. Your first answer is kept.")
            return redirect(request.path)
        except RefusedError as error:
            context["error"] = str(error)
    if not (current := tasks.open_task(participant)):
        return _render(
            request, "end", participant.panel, context | {"debrief": full_debrief(participant.panel)}
        )
    context |= {
        "task": current,
        "movie": current.pool_movie.movie,
        "judged": tasks.movies_judged(participant),
    }
    if current.state == Task.State.OFFERED:
        return _render(request, "movie", participant.panel, context)
    sent = _answers(request)
    context["questions"] = [(each, sent.get(each.place)) for each in current.judgements.all()]
    return _render(request, "tags", participant.panel, context | {"answers": Judgement.Answer.choices})


@csrf_exempt
@page
@never_cache
def withdraw(request: HttpRequest, slug: str, key: str) -> HttpResponse:
    participant = _participant(slug, key)
    if request.method != "POST" or key != participant.key:
        return _render(request, "withdraw", participant.panel, _about(participant, key))
    with refusal_as_message(request):
        erase_answers(participant=participant)
    return redirect(participant)


def _take_step(request: HttpRequest, participant: Participant) -> bool:
    task_id = _number(request.POST.get("task", ""))
    if "knows" in request.POST:
        return tasks.say_if_known(
            participant=participant, task_id=task_id, knows=request.POST["knows"] == "yes"
        )
    return tasks.judge(participant=participant, task_id=task_id, answers=_answers(request))


def _number(typed: str) -> int:
    return int(typed) if typed.isascii() and typed.isdecimal() and len(typed) < 19 else 0


def _answers(request: HttpRequest) -> dict[int, str]:
    places = {f"tag-{place}": place for place in range(1, 100)}
    return {places[name]: str(value) for name, value in request.POST.items() if name in places}


def _keys_of_browser(request: HttpRequest) -> list[str]:
    """Participant keys in cookies. On a shared computer, `?new=PREFIX` ignores the last person's key."""
    ignored = tuple(request.GET.getlist("new"))
    return [key for key in _keys_in_cookies(request) if not key.startswith(ignored)]


def _keys_in_cookies(request: HttpRequest) -> list[str]:
    cookies = request.COOKIES.items()
    return [key for name, key in cookies if name.startswith(COOKIE.format("")) and key.isalnum()]


def _new_start(request: HttpRequest, panel: Panel) -> str:
    """The link for the next person at this computer."""
    return f"{panel.join_url}?{urlencode([('new', key[:8]) for key in _keys_in_cookies(request)])}"


def _open_task(participant: Participant, keys: list[str]) -> HttpResponse:
    """Only the browser that consented gets the participant's own key. An id alone could be a guess."""
    if participant.key not in keys:
        return redirect("panel-task", participant.panel.experiment.slug, participant.resume_key)
    response = redirect(participant)
    response.set_cookie(
        COOKIE.format(participant.panel_id),
        participant.key,
        max_age=COOKIE_SECONDS,
        path="/join/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _participant(slug: str, key: str) -> Participant:
    people = Participant.objects.select_related("panel__experiment").filter(panel__experiment__slug=slug)
    if "-" not in key:
        return get_object_or_404(people, key=key)
    participant = get_object_or_404(people, pk=_number(key.partition("-")[0]))
    if not constant_time_compare(key, participant.resume_key):
        raise Http404
    return participant


def _about(participant: Participant, key: str) -> dict[str, Any]:
    """`key` is the one in the address. Pages link by it, so a resume key never reveals `participant.key`."""
    return {"participant": participant, "key": key, "is_walkthrough": not participant.member_id}


def _notice(request: HttpRequest, panel: Panel, heading: str, advice: str, **more: Any) -> HttpResponse:
    return _render(request, "notice", panel, {"heading": heading, "advice": advice, **more})


def _render(request: HttpRequest, name: str, panel: Panel, context: dict[str, Any]) -> HttpResponse:
    common = {"panel": panel, "experiment": panel.experiment, "new_start": _new_start(request, panel)}
    return render(request, f"panel/{name}.html", common | context)
