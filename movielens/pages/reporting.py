from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from movielens.accounts.views import signed_in_member
from movielens.common.limits import count_against_limit
from movielens.common.refusals import refusal_as_message
from tagging.errors import RefusedError
from tagging.models import Movie, MovieTag, Tag, TagReport
from tagging.moderation.services import report_tag


class ReportForm(forms.Form):
    tag = forms.ModelChoiceField(Tag.objects.all())
    reason = forms.ChoiceField(choices=TagReport.Reason)


@login_required
def report(request: HttpRequest, movie_id: int) -> HttpResponse:
    movie, member = get_object_or_404(Movie, pk=movie_id), signed_in_member(request)
    if request.method == "POST":
        form = ReportForm(request.POST)
        with refusal_as_message(request):
            if not form.is_valid():
                raise RefusedError("Choose a tag and a reason.")
            count_against_limit("reports", member.pk)
            report_tag(member=member, movie=movie, **form.cleaned_data)
            messages.success(request, "Thank you. A moderator will look at that tag.")
            return redirect(movie)
    # By name: this list is no ranking, so it is the same in every arm.
    pairs = (
        MovieTag.objects.visible()
        .filter(movie=movie)
        .order_by("tag__key")
        .values_list("tag", "tag__name", "spoiler")
    )
    context = {
        "movie": movie,
        "tags": [(pk, name) for pk, name, spoiler in pairs if not spoiler],
        "spoilers": [(pk, name) for pk, name, spoiler in pairs if spoiler],
        "reasons": TagReport.Reason.choices,
    }
    return render(request, "pages/report.html", context)
