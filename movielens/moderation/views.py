"""The moderators' pages."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from movielens.accounts.views import signed_in_user
from movielens.common.paging import page_of
from movielens.common.refusals import refusal_as_message
from movielens.moderation.services import merge, rename, undo
from tagging.common.access import form_of, moderators_only
from tagging.errors import RefusedError
from tagging.models import ModerationAct, Movie, Tag
from tagging.moderation.corrections import mark_filing_label, mark_near_duplicates
from tagging.moderation.merge_preview import check_unmerged, find_merge_target, preview_merge
from tagging.moderation.selectors import (
    first_authors,
    likely_duplicates,
    moderation_log,
    open_reports,
    open_surges,
)
from tagging.moderation.services import moderate
from tagging.search.tag_names import near_tags, tags_containing
from tagging.serving.corrections import (
    FILING_MARKS,
    NEAR_DUPLICATE_MARKS,
    NearDuplicateVerdicts,
    filing_verdicts,
)
from tagging.site.selectors import worded
from tagging.tags.selectors import find_tag
from tagging.text.tags import MAX_TAG_LENGTH, tidy

ROWS = 50
NEAR_DUPLICATES_SHOWN = 10


class ActionForm(forms.Form):
    kind = forms.ChoiceField(choices=ModerationAct.Kind)
    movie = forms.ModelChoiceField(Movie.objects.all(), required=False)
    last_report = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1)


@moderators_only
@require_safe
def queue(request: HttpRequest) -> HttpResponse:
    page = page_of(request, open_reports(), ROWS)
    authors = first_authors([(row["movie"], row["tag"]) for row in page.rows])
    rows = [(row, authors.get((row["movie"], row["tag"]))) for row in page.rows]
    surges = [] if page.previous_url else open_surges(ROWS)
    return render(request, "moderation/queue.html", {"page": page, "rows": rows, "surges": surges})


@moderators_only
@require_safe
def log(request: HttpRequest) -> HttpResponse:
    return render(request, "moderation/log.html", {"page": page_of(request, moderation_log(), ROWS)})


@moderators_only
@require_safe
def tags(request: HttpRequest) -> HttpResponse:
    if query := typed_query(request):
        page = page_of(request, tags_containing(query), ROWS)
        near = [] if page.rows or page.number > 1 else near_tags(query, Tag.objects.applied())
        return render(request, "moderation/tags.html", {"q": query, "page": page, "near_tags": near})
    return render(request, "moderation/tags.html", {"duplicates": likely_duplicates(ROWS)})


@moderators_only
@require_safe
def tag_page(request: HttpRequest, tag_id: int) -> HttpResponse:
    tag = get_object_or_404(Tag, pk=tag_id)
    if tag.merged_into_id:
        return redirect("moderation-tag", tag.merged_into_id)
    acts = moderation_log(tag)[:ROWS]
    if not _is_applied(tag):
        return render(request, "moderation/removed_tag.html", {"acts": acts, "from_tag": True})
    movie_tags = tag.pairs.filter(num_apps__gt=0).select_related("movie").order_by("movie__title", "movie")
    near_duplicates = NearDuplicateVerdicts(tag=tag)[0 : NEAR_DUPLICATES_SHOWN + 1]
    page = page_of(request, movie_tags, ROWS)
    authors = first_authors([(movie_tag.movie_id, tag.pk) for movie_tag in page.rows])
    context = {"tag": tag, "page": page, "acts": acts, "from_tag": True}
    context |= {
        "rows": [(movie_tag, authors.get((movie_tag.movie_id, tag.pk))) for movie_tag in page.rows],
        "filing": next(iter(filing_verdicts(tag=tag)), None),
        "repeats": near_duplicates[:NEAR_DUPLICATES_SHOWN],
        "has_more_repeats": len(near_duplicates) > NEAR_DUPLICATES_SHOWN,
    }
    return render(request, "moderation/tag.html", context)


@moderators_only
@form_of("moderation-tag", "tag_id")
def act(request: HttpRequest, tag_id: int) -> HttpResponse:
    tag, form, actor = get_object_or_404(Tag, pk=tag_id), ActionForm(request.POST), signed_in_user(request)
    with refusal_as_message(request):
        _require_as_shown(request, tag)
        if not form.is_valid():
            raise RefusedError("Choose what to do with the tag.")
        if form.cleaned_data["kind"] == ModerationAct.Kind.RENAME:
            done = rename(tag=tag, name=request.POST.get("name", ""), actor=actor)
        else:
            done = moderate(tag=tag, actor=actor, **form.cleaned_data)
        messages.success(request, f"{done}. You can undo it in the log.")
    return redirect("moderation") if "from_queue" in request.POST else redirect("moderation-tag", tag_id)


@moderators_only
@require_safe
def filing_labels(request: HttpRequest) -> HttpResponse:
    query = typed_query(request)
    page = page_of(request, filing_verdicts(text=query), ROWS)
    return render(request, "moderation/filing_labels.html", {"q": query, "page": page})


@moderators_only
@require_safe
def repeats(request: HttpRequest) -> HttpResponse:
    query = typed_query(request)
    page = page_of(request, NearDuplicateVerdicts(text=query), ROWS)
    return render(request, "moderation/repeats.html", {"q": query, "page": page})


@moderators_only
@form_of("moderation-tag", "tag_id")
def correct(request: HttpRequest, tag_id: int) -> HttpResponse:
    tag, kind, actor = get_object_or_404(Tag, pk=tag_id), request.POST.get("kind"), signed_in_user(request)
    with refusal_as_message(request):
        _require_as_shown(request, tag)
        if kind in FILING_MARKS:
            done = mark_filing_label(tag=tag, is_one=kind == ModerationAct.Kind.FILING, actor=actor)
        elif kind in NEAR_DUPLICATE_MARKS:
            other = find_tag(request.POST.get("other", ""))
            if not (other and _is_applied(other)):
                raise RefusedError(worded("No movie has a tag of that name."))
            _require_name_as_shown(request, other, "other_shown")
            done = mark_near_duplicates(
                tag=tag, other=other, same=kind == ModerationAct.Kind.REPEAT, actor=actor
            )
        else:
            raise RefusedError("Choose what to do with the tag.")
        and_other = f" and {done.other}" if done.other else ""
        messages.success(request, f"{done}{and_other}. You can undo it in the log.")
    back = request.POST.get("next", "")
    is_a_list = back.startswith(reverse("moderation"))
    return HttpResponseRedirect(back) if is_a_list else redirect("moderation-tag", tag_id)


@moderators_only
@form_of("moderation-log")
def undo_act(request: HttpRequest, act_id: int) -> HttpResponse:
    done = get_object_or_404(ModerationAct, pk=act_id)
    with refusal_as_message(request):
        undo(act=done, actor=signed_in_user(request))
        only_frees_name = done.kind == ModerationAct.Kind.MERGE and not done.record_version
        freed = "The name is free again. Its thumbs and ratings stay with the other tag."
        messages.success(request, freed if only_frees_name else "Undone.")
    if "from_tag" in request.POST:
        return redirect("moderation-tag", done.tag_id)
    return redirect("moderation-log")


@moderators_only
def merge_page(request: HttpRequest, tag_id: int) -> HttpResponse:
    source, typed = get_object_or_404(Tag, pk=tag_id), request.GET.get("into", "")
    with refusal_as_message(request):
        _require_as_shown(request, source)
        target = find_merge_target(typed)
        _require_name_as_shown(request, target, "other_shown")
        if request.method != "POST":
            context = {
                "source": source,
                "target": target,
                "preview": preview_merge(source=source, target=target),
            }
            return render(request, "moderation/merge.html", context)
        merge(source=source, target=target, actor=signed_in_user(request))
        messages.success(request, f"“{source.name}” is now “{target.name}”. You can undo it in the log.")
    return redirect("moderation-tag", tag_id)


def typed_query(request: HttpRequest) -> str:
    return tidy(request.GET.get("q", ""))[:MAX_TAG_LENGTH]


def _is_applied(tag: Tag) -> bool:
    return Tag.objects.applied().filter(pk=tag.merged_into_id or tag.pk).exists()


def _require_as_shown(request: HttpRequest, tag: Tag) -> None:
    # The success message names the tag, so acting on any id would reveal the text of removed tags.
    if not _is_applied(tag):
        raise RefusedError(worded("Nothing was done: that tag has been removed from every movie."))
    check_unmerged(tag)
    _require_name_as_shown(request, tag, "shown")


def _require_name_as_shown(request: HttpRequest, tag: Tag, field: str) -> None:
    """A form sends the name that its page showed, which a renaming or a merge may have changed since."""
    if (shown := request.POST.get(field, tag.name)) != tag.name:
        raise RefusedError(f"“{shown[:MAX_TAG_LENGTH]}” has become “{tag.name}” since that page was opened.")
