"""The forms of the Site pages."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core.validators import MaxLengthValidator

from movielens.common.refusals import refusal_as_form_error
from tagging import clock
from tagging.common.edit_forms import EditForm
from tagging.models import Site
from tagging.site.editing import checked_name
from tagging.text import privacy

MAX_PRIVACY_LENGTH = 20_000
MAX_USES = 10_000
USUAL_LIFE = timedelta(days=14)


class LinesField(forms.CharField):
    """A browser sends each line break as two characters."""

    def to_python(self, value: Any) -> str:
        return "\n".join((super().to_python(value) or "").splitlines())


class SiteForm(EditForm):
    name = forms.CharField(max_length=60, help_text="In the header, page titles and mail.")
    contact = forms.EmailField(
        label="Contact address",
        max_length=254,
        required=False,
        help_text="An email address, which anyone can read at the foot of each page.",
    )
    privacy = LinesField(
        label="Privacy text",
        # Given a max_length, a browser would cut a pasted text short without a word.
        validators=[MaxLengthValidator(MAX_PRIVACY_LENGTH)],
        required=False,
        widget=forms.Textarea({"rows": 18}),
        help_text="Plain text. A line that starts with “# ” is a heading. Add who you are, and what your law "
        "and ethics board ask for. The page adds the contact address itself. Empty the box to get back the "
        "text that came with TagLens.",
    )

    def clean_name(self) -> str:
        with refusal_as_form_error():
            return checked_name(self.cleaned_data["name"])

    def clean_privacy(self) -> str:
        return self.cleaned_data["privacy"] or privacy.MODEL_TEXT


class SignUpModeForm(EditForm):
    sign_up = forms.ChoiceField(
        label="Who can sign up",
        choices=[
            (Site.SignUp.OPEN, "Open: anyone can sign up"),
            (Site.SignUp.BY_LINK, "By link: only someone with a sign-up link"),
            (Site.SignUp.CLOSED, "Closed: nobody, even with a link"),
        ],
        widget=forms.RadioSelect,
    )


class LinkForm(forms.Form):
    label = forms.CharField(
        label="For whom", max_length=100, widget=forms.TextInput({"placeholder": "Film 101, spring"})
    )
    max_uses = forms.IntegerField(label="Uses", min_value=1, max_value=MAX_USES, initial=1)
    last_day = forms.DateField(
        label="Last day (UTC)",
        initial=lambda: clock.now().date() + USUAL_LIFE,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
    )
