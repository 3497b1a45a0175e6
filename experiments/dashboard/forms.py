"""The forms of an experiment's pages. They validate types and lengths, and services enforce the rules."""

from dataclasses import asdict, fields
from typing import Any

from django import forms
from django.utils.text import slugify

from experiments.lifecycle.lookups import MEMBER_HELP, MOVIE_HELP, MovieMatch, find_movie
from experiments.lifecycle.services import MAX_ARMS, MAX_RATERS, MAX_WEIGHT, PAPER_ARMS, PLANNED_RATERS
from experiments.models import Experiment
from experiments.panel import texts
from experiments.panel.choices import MAX_TEXT_LENGTH, PANEL_ARMS, PARTICIPANTS, PanelChoices
from experiments.studies.selectors import PAPER_LENGTH
from tagging import clock
from tagging.catalogue.selectors import public_ids
from tagging.common.edit_forms import EditForm
from tagging.errors import RefusedError
from tagging.models import Movie
from tagging.search.selectors import MAX_QUERY_LENGTH
from tagging.serving.rankers import site_rankers
from tagging.site.selectors import current_site, worded
from tagging.text.ids import movie_id_of, stored_item_id

_STORED_AS_IS = ("name", "starts_at", "ends_at", "planned_raters", "opt_in", "information", "contact")


def _instant(label: str, **options: Any) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    return forms.DateTimeField(label=f"{label} (UTC)", widget=widget, **options)


def _text(label: str, **options: Any) -> forms.CharField:
    widget = forms.Textarea({"rows": 8})
    return forms.CharField(label=label, max_length=MAX_TEXT_LENGTH, required=False, widget=widget, **options)


class DraftForm(EditForm):
    name = forms.CharField(max_length=200)
    slug = forms.SlugField(
        max_length=50,
        required=False,
        help_text="Used in addresses and commands. Leave it empty to make one from the name.",
    )
    starts_at = _instant("Start", required=False, help_text="If this has passed at launch, it starts then.")
    ends_at = _instant("End", required=False, help_text="Empty means three months after the start.")
    planned_raters = forms.IntegerField(
        min_value=1,
        max_value=MAX_RATERS,
        help_text="The running intervals are tightest near this number. The planner suggests one.",
    )

    opt_in = forms.BooleanField(
        label="Members take part only once they have consented",
        required=False,
        help_text="Otherwise every member takes part, unless they opt out.",
    )
    information = _text(
        "What people read before they consent", help_text="Leave it empty to use the standard text."
    )
    contact = forms.CharField(
        max_length=300, required=False, help_text="Whom people can ask: a name and an email address."
    )

    def __init__(self, data: Any = None, *, experiment: Experiment | None = None) -> None:
        # The fields must exist before EditForm.__init__ runs.
        self.base_fields = dict(self.base_fields)  # type: ignore[misc]
        if experiment:
            del self.base_fields["slug"]
        choices = [("", "No arm"), *((name, name) for name in site_rankers())]
        for position in range(MAX_ARMS):
            self.base_fields[f"ranker_{position}"] = forms.ChoiceField(
                label=f"Ranker of arm {position + 1}", choices=choices, required=False
            )
            self.base_fields[f"weight_{position}"] = forms.IntegerField(
                label=f"Weight of arm {position + 1}",
                initial=1,
                min_value=1,
                max_value=MAX_WEIGHT,
                required=False,
            )
        super().__init__(data, initial=self.starting_values(experiment))

    def arm_rows(self) -> list[tuple[int, forms.BoundField, forms.BoundField]]:
        return [(row, self[f"ranker_{row}"], self[f"weight_{row}"]) for row in range(MAX_ARMS)]

    def design(self) -> dict[str, Any]:
        """The arguments of `draft_experiment` or `edit_draft`."""
        data = self.cleaned_data
        used = [position for position in range(MAX_ARMS) if data[f"ranker_{position}"]]
        design = {key: data[key] for key in _STORED_AS_IS}
        if "slug" in data:
            design["slug"] = data["slug"] or slugify(data["name"])[:50]
        design["rankers"] = [data[f"ranker_{position}"] for position in used]
        design["weights"] = [data[f"weight_{position}"] or 1 for position in used]
        return design

    def starting_values(self, experiment: Experiment | None) -> dict[str, Any]:
        if not experiment:
            return {
                "starts_at": (now := clock.now()),
                "ends_at": now + PAPER_LENGTH,
                "planned_raters": PLANNED_RATERS,
                "information": worded(texts.BROWSING_INFORMATION),
                "contact": current_site().contact,
                **{f"ranker_{position}": ranker for position, ranker in enumerate(PAPER_ARMS)},
            }
        initial = {key: getattr(experiment, key) for key in _STORED_AS_IS}
        initial["information"] = experiment.information or worded(texts.BROWSING_INFORMATION)
        for arm in experiment.arms.all():
            initial |= {f"ranker_{arm.position}": arm.ranker, f"weight_{arm.position}": arm.weight}
        return initial


class PanelForm(DraftForm):
    planned_raters = forms.IntegerField(
        label="Participants",
        help_text="It closes when so many have finished. If fewer come, stop it to get its result.",
    )
    movies = forms.IntegerField(label="Movies each")
    ends_at = _instant("Deadline", required=False, help_text="It closes then at the latest.")
    pool_size = forms.IntegerField(
        label="Movies in the pool",
        help_text="The movies that most members have tagged. A smaller pool has better-known movies.",
    )
    pool_ids = forms.CharField(
        label="Or these movies only", required=False, max_length=30_000, help_text="Their ids, with commas."
    )
    checks = forms.IntegerField(
        label="Attention checks", help_text="Each is two lines, which say to choose Yes and to choose No."
    )
    failures_allowed = forms.IntegerField(
        label="Failed checks allowed",
        help_text="Anyone who fails more still gets the code, but is left out of the headline result.",
    )
    hold_minutes = forms.IntegerField(
        label="Minutes until timed out",
        help_text="After this long without an answer, someone is listed as timed out. They can still finish.",
    )
    counts = forms.BooleanField(
        label="Show application counts on a random half of each participant’s movies",
        required=False,
        help_text="This tests whether counts favour the most applied tags. It needs the arm num-item-apps. "
        "The verdict on the arms then rests on the other half.",
    )
    debrief = _text("What they read at the end")
    completion_code = forms.CharField(
        required=False, help_text="Shown on finishing. Leave it empty unless a recruiter gave you one."
    )
    return_url = forms.CharField(
        label="Return link",
        required=False,
        help_text="Offered on finishing, such as Prolific’s or Sona’s completion URL. "
        "{pid} becomes the participant’s id.",
    )
    guests = forms.NullBooleanField(
        required=False,
        label="Admit people whose link has no id",
        widget=forms.Select(
            choices=[("", "Unless you set a code or a return link"), (True, "Yes"), (False, "No")]
        ),
        help_text="A class can share one link, and each person then gets an id from us.",
    )

    def clean_pool_ids(self) -> list[int]:
        try:
            return movie_ids(self.cleaned_data["pool_ids"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    def design(self) -> dict[str, Any]:
        choices = PanelChoices(
            **{field.name: self.cleaned_data[field.name] for field in fields(PanelChoices)}
        )
        return super().design() | {"panel": choices, "weights": None}

    def starting_values(self, experiment: Experiment | None) -> dict[str, Any]:
        choices = PanelChoices.of(experiment.panel) if experiment else PanelChoices()
        values = super().starting_values(experiment) | asdict(choices)
        if not experiment:
            values |= {f"ranker_{position}": ranker for position, ranker in enumerate(PANEL_ARMS)}
            values |= {"planned_raters": PARTICIPANTS, "information": worded(texts.INFORMATION)}
        guests = "" if choices.guests is None else choices.guests
        ids = public_ids() if choices.pool_ids else {}
        pool_ids = ", ".join(str(ids.get(pk, pk)) for pk in choices.pool_ids)
        return values | {"pool_ids": pool_ids, "guests": guests}


def movie_ids(typed: str) -> list[int]:
    words = typed.replace(",", " ").replace(";", " ").split()
    for word in filter(stored_item_id, words):  # A plain number is checked with the rest of the design.
        if not Movie.objects.filter(pk=movie_id_of(word)).exists():
            raise ValueError(worded(f"“{word[:30]}” is not a movie’s id."))
    return list(map(movie_id_of, words))


class MovieField(forms.CharField):
    """Cleans to a `MovieMatch`, or to None if left empty."""

    def __init__(self) -> None:
        super().__init__(label="Movie", required=False, max_length=MAX_QUERY_LENGTH, help_text=MOVIE_HELP)

    def clean(self, value: Any) -> MovieMatch | None:
        try:
            return find_movie(typed) if (typed := super().clean(value)) else None
        except RefusedError as error:
            raise forms.ValidationError(str(error)) from None


class PreviewForm(forms.Form):
    q = MovieField()


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=1_000)


class StopForm(ReasonForm):
    sure = forms.BooleanField(label="I know that it can’t be restarted")


class SureForm(forms.Form):
    sure = forms.BooleanField(error_messages={"required": "Tick the box first: this can’t be undone."})


class LaunchForm(forms.Form):
    seen = forms.CharField(required=False, max_length=50)


class ExtendForm(ReasonForm):
    ends_at = _instant("New end")
    field_order = ["ends_at"]


class WaveForm(forms.Form):
    launch = forms.BooleanField(required=False)


class ResumeForm(forms.Form):
    reason = forms.CharField(label="Reason (optional)", max_length=1_000, required=False)


class PeriodForm(ReasonForm):
    starts_at = _instant("From")
    ends_at = _instant("Until")
    field_order = ["starts_at", "ends_at"]


class MemberForm(ReasonForm):
    member = forms.CharField(max_length=200, help_text=MEMBER_HELP)
    field_order = ["member"]


class EraseForm(forms.Form):
    member = forms.CharField(
        label="Participant", max_length=200, help_text="A pseudonym or a recruiter’s id."
    )
    reason = forms.CharField(label="Reason (optional)", max_length=1_000, required=False)
    sure = forms.BooleanField(label="I know that it can’t be undone")


class FinaliseForm(forms.Form):
    sure = forms.BooleanField(label="I know that nobody can be excluded, erased or withdrawn afterwards")


class LiftForm(ReasonForm):
    exclusion_id = forms.IntegerField(min_value=0, max_value=2**63 - 1)
