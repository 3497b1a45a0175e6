"""The form that makes a ranker from a file of scores."""

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.utils.functional import lazy

from movielens.common.limits import scores_too_large
from movielens.common.refusals import refusal_as_form_error
from tagging.catalogue.selectors import id_column
from tagging.datasets.errors import DataError
from tagging.datasets.scores import only_file_in
from tagging.errors import RefusedError
from tagging.ranking.rankers import MAX_NAME_LENGTH
from tagging.training.confirming import MostlyChanceError
from tagging.training.score_files import AddedRanker, add_ranker, check_name


def _file_help() -> str:
    megabytes = settings.TAGLENS_MAX_SCORES_BYTES // 10**6
    return f"CSV with the columns {id_column()}, tag and score, where higher is better. Up to {megabytes} MB."


class ScoresForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "my-scores", "autocapitalize": "none"}),
        help_text="Small letters, digits and hyphens. Under an earlier file’s name, this becomes its next "
        "version, and goes live at once unless one is pinned.",
    )
    file = forms.FileField(
        widget=forms.FileInput(
            {"data-max-bytes": settings.TAGLENS_MAX_SCORES_BYTES, "data-too-large": scores_too_large()}
        ),
        help_text=lazy(_file_help, str)(),
    )
    reason = forms.CharField(label="Note, for the record (optional)", required=False, max_length=500)
    encoding = forms.CharField(
        label="Encoding (optional)",
        required=False,
        max_length=50,
        help_text="Only if it is not UTF-8, UTF-16 or Windows-1252.",
    )

    needs_confirming = False

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        with refusal_as_form_error():
            check_name(name)
        return name

    def add(self, *, actor: User, confirmed: bool, newest_version_id: int | None) -> AddedRanker | None:
        """The new version, or None with the cause among the form's errors."""
        try:
            if self.is_valid():
                sent = self.cleaned_data
                with only_file_in(sent["file"].name, sent["file"].read()) as file:
                    if file.size > settings.TAGLENS_MAX_SCORES_BYTES:
                        raise RefusedError(scores_too_large())
                    return add_ranker(
                        name=sent["name"],
                        file=file,
                        actor=actor,
                        encoding=sent["encoding"] or None,
                        confirmed=confirmed,
                        newest_version_id=newest_version_id,
                        reason=sent["reason"],
                    )
        except (DataError, RefusedError) as error:
            self.add_error("file", forms.ValidationError(str(error).splitlines()))
            self.needs_confirming = isinstance(error, MostlyChanceError)
        # The form is far down the page, and autofocus scrolls to its error.
        self.fields[next(iter(self.errors))].widget.attrs["autofocus"] = True
        return None
