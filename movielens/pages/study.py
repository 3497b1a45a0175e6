"""The page on which a member reads about an opt-in study, and consents, declines or withdraws."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from experiments.serving import consent
from experiments.studies.live import opt_in_study
from movielens.accounts.views import signed_in_member
from movielens.common.limits import count_against_limit
from movielens.common.refusals import refusal_as_message
from tagging.errors import RefusedError

ANSWERS = {
    "consent": (consent.consent, "Thank you. You now take part: browse, and thumb tags as you see fit."),
    "decline": (consent.decline, "You don’t take part in this study, and won’t be asked again."),
    "withdraw": (consent.withdraw, "You have withdrawn. What you saw and thumbed is out of the study."),
}


class StudyAnswerForm(forms.Form):
    answer = forms.ChoiceField(choices=[(name, name) for name in ("consent", "decline", "withdraw")])
    study = forms.IntegerField(min_value=0, max_value=2**63 - 1)
    member = forms.IntegerField()


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def study(request: HttpRequest) -> HttpResponse:
    member = signed_in_member(request)
    if request.method == "POST":
        with refusal_as_message(request):
            return _answer(request)
        return redirect("study")
    experiment = opt_in_study()
    context = {
        "member": member,
        "experiment": experiment,
        "consent": member.consents.filter(experiment=experiment, withdrawn_at=None).first(),
        "back": _way_back(request),
    }
    return render(request, "pages/study.html", context)


def _answer(request: HttpRequest) -> HttpResponse:
    form, member = StudyAnswerForm(request.POST), signed_in_member(request)
    if not form.is_valid():
        raise RefusedError("Nothing was recorded. Use one of the buttons on this page.")
    answer = form.cleaned_data["answer"]
    # On a shared computer, a page left open must not answer for whoever has signed in since.
    if form.cleaned_data["member"] != member.pk:
        raise RefusedError("That page was opened by another member, so nothing was recorded.")
    # Each withdrawal causes a recount. Withdrawing must always work, so we limit consenting instead.
    if answer == "consent":
        count_against_limit("consents", member.pk)
    service, message = ANSWERS[answer]
    service(member=member, study_id=form.cleaned_data["study"])
    messages.success(request, message)
    return redirect("study" if answer == "withdraw" else _way_back(request))


def _way_back(request: HttpRequest) -> str:
    asked = request.POST.get("next") or request.GET.get("next", "")
    return asked if asked.startswith("/") and url_has_allowed_host_and_scheme(asked, None) else "/"
