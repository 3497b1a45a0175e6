from django import forms

from experiments.dashboard.forms import MovieField
from experiments.lifecycle.naming import MEMBER_HELP, find_member
from movielens.common.refusals import refusal_as_form_error
from tagging.catalogue.fetching import checked_contact
from tagging.models import Member
from tagging.search.movies import MAX_QUERY_LENGTH
from tagging.serving.rankers import site_rankers
from tagging.training.evaluation import MAX_SHUFFLES


class EvaluationForm(forms.Form):
    group = forms.ChoiceField(
        label="Groups",
        choices=[("member-movie", "Each member and movie"), ("movie", "Each movie, raters pooled")],
    )
    min_tags = forms.IntegerField(label="Rated tags a group needs", min_value=1, max_value=1_000)
    seed = forms.IntegerField(min_value=0, max_value=2**32)
    shuffles = forms.IntegerField(
        min_value=1,
        max_value=MAX_SHUFFLES,
        required=False,
        widget=forms.NumberInput({"placeholder": "Automatic"}),
    )
    shared = forms.BooleanField(label="Count only the first application of a tag to a movie", required=False)


class FetchForm(forms.Form):
    contact = forms.CharField(
        label="Your email address or web page",
        help_text="Sent with each request, since Wikimedia asks for a way to reach whoever runs a program.",
    )
    limit = forms.IntegerField(
        label="Movies to look up",
        min_value=1,
        max_value=10**9,
        required=False,
        widget=forms.NumberInput({"placeholder": "All"}),
    )

    def clean_contact(self) -> str:
        with refusal_as_form_error():
            return checked_contact(self.cleaned_data["contact"])


class WhyForm(forms.Form):
    movie = MovieField()
    member = forms.CharField(
        label="As seen by",
        required=False,
        max_length=MAX_QUERY_LENGTH,
        help_text=MEMBER_HELP,
        widget=forms.TextInput({"placeholder": "A visitor"}),
    )
    ranker = forms.ChoiceField(
        required=False, choices=lambda: [("", "The one they get"), *((name, name) for name in site_rankers())]
    )

    def clean_member(self) -> Member | None:
        with refusal_as_form_error():
            return find_member(typed) if (typed := self.cleaned_data["member"]) else None
