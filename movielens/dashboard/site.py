"""The Site pages: its name, contact address and privacy text, and who may sign up."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import MaxLengthValidator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from experiments.dashboard.common import actor
from experiments.dashboard.downloadable import render_downloadable
from experiments.presentation.records import audit_entries_table
from experiments.presentation.table import Table
from movielens.common.refusals import refusal_as_form_error
from tagging import clock
from tagging.common.access import form_of, owners_only
from tagging.common.edit_forms import EditForm, posts_under_site_lock
from tagging.errors import RefusedError
from tagging.models import SignUpLink, Site
from tagging.site import sign_up as links
from tagging.site.selectors import acts_on_site, current_site, sign_up_links
from tagging.site.services import checked_name, choices_of, edit_site
from tagging.text import privacy
from tagging.text.nouns import MAX_NOUN_LENGTH, checked_noun

MAX_PRIVACY_LENGTH = 20_000
MAX_USES = 10_000
LINK_LIFETIME = timedelta(days=14)


class LinesField(forms.CharField):
    """Text with \\n for the \\r\\n that browsers send."""

    def to_python(self, value: Any) -> str:
        return "\n".join((super().to_python(value) or "").splitlines())


class NounField(forms.CharField):
    def __init__(self, label: str, help_text: str) -> None:
        super().__init__(label=label, help_text=help_text, required=False, max_length=MAX_NOUN_LENGTH)

    def clean(self, value: Any) -> str:
        with refusal_as_form_error():
            return checked_noun(noun) if (noun := super().clean(value)) else ""


class SiteForm(EditForm):
    name = forms.CharField(max_length=60, help_text="In the header, page titles and mail.")
    item_singular = NounField(label="Word for one item", help_text="As in “Nobody has tagged this book yet”.")
    item_plural = NounField(
        label="Word for several items",
        help_text="As in “Browse books”. Pages, mail and studies use these two words.",
    )
    contact = forms.EmailField(
        label="Contact address",
        max_length=254,
        required=False,
        help_text="An email address, which anyone can read at the foot of each page.",
    )
    privacy = LinesField(
        label="Privacy text",
        # Given a max_length, a browser would silently truncate a pasted text.
        validators=[MaxLengthValidator(MAX_PRIVACY_LENGTH)],
        required=False,
        widget=forms.Textarea({"rows": 18}),
        help_text="Plain text. A line that starts with “# ” is a heading. Add who you are, and what your law "
        "and ethics board ask for. The page adds the contact address itself. Empty the box to get back the "
        "text that came with TagLens.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        unnamed = Site(about_films=current_site().about_films)
        self.fields["item_singular"].widget.attrs["placeholder"] = unnamed.item
        self.fields["item_plural"].widget.attrs["placeholder"] = unnamed.items

    def clean(self) -> dict[str, Any] | None:
        nouns = [self.cleaned_data.get(name) for name in ("item_singular", "item_plural")]
        if "" in nouns and any(nouns):
            self.add_error("item_plural" if nouns[0] else "item_singular", "Give both words, or neither.")
        return super().clean()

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
        label="For whom", max_length=100, widget=forms.TextInput({"placeholder": "Spring class"})
    )
    max_uses = forms.IntegerField(label="Uses", min_value=1, max_value=MAX_USES, initial=1)
    last_day = forms.DateField(
        label="Last day (UTC)",
        initial=lambda: clock.now().date() + LINK_LIFETIME,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
    )


@owners_only
@posts_under_site_lock
def site(request: HttpRequest) -> HttpResponse:
    if form := _edit(request, SiteForm):
        return site_page(request, "dashboard/site.html", {"form": form})
    return redirect("dashboard:site")


@owners_only
@posts_under_site_lock
def sign_up(request: HttpRequest) -> HttpResponse:
    if form := _edit(request, SignUpModeForm):
        return _sign_up_page(request, form, LinkForm())
    return redirect("dashboard:sign-up")


@owners_only
@form_of("dashboard:sign-up")
def make_link(request: HttpRequest) -> HttpResponse:
    if (form := LinkForm(request.POST)).is_valid():
        try:
            link = links.make_link(**form.cleaned_data, actor=actor(request))
            messages.success(request, f"The link for “{link.label}” is made. Copy it below, and send it.")
            return redirect("dashboard:sign-up")
        except RefusedError as error:
            form.add_error("last_day", str(error))
    return _sign_up_page(request, SignUpModeForm(initial=choices_of(current_site())), form)


@owners_only
@form_of("dashboard:sign-up")
def revoke_link(request: HttpRequest) -> HttpResponse:
    try:
        link = forms.ModelChoiceField(SignUpLink.objects.all()).clean(request.POST.get("link"))
    except forms.ValidationError:
        raise Http404 from None
    links.revoke_link(link=link, actor=actor(request))
    messages.success(request, f"The link for “{link.label}” is revoked. The accounts that it made stay.")
    return redirect("dashboard:sign-up")


def _edit(request: HttpRequest, form_class: type[EditForm]) -> EditForm | None:
    """Save a valid form and return None. Otherwise return the form to render."""
    form = form_class(request.POST or None, initial=choices_of(current_site()))
    if not request.POST or not form.is_valid():
        return form
    is_changed = edit_site(values=form.cleaned_data, actor=actor(request))
    messages.success(request, "Saved." if is_changed else "There was nothing new to save.")
    return None


def _sign_up_page(request: HttpRequest, mode_form: EditForm, link_form: LinkForm) -> HttpResponse:
    context = {
        "form": mode_form,
        "link_form": link_form,
        "links": sign_up_links(),
        "url": settings.TAGLENS_URL,
    }
    return site_page(request, "dashboard/sign_up.html", context)


def site_page(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    return render_downloadable(
        request, template, {"section": "site", **context}, tables=[_audit_trail()], prefix="site"
    )


def _audit_trail() -> Table:
    """The usual table without its Reason column, since these pages never ask for one."""
    acts = audit_entries_table("audit", "Audit trail", acts_on_site())
    when, act, _, who = acts.columns
    return replace(acts, columns=[when, act, who], rows=[[at, did, by] for at, did, _, by in acts.rows])
