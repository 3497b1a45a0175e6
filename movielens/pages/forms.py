from django import forms

from movielens.common.paging import MAX_PAGE
from movielens.pages.tag_filter import MAX_TAGS, TOO_MANY_TAGS
from tagging.search.selectors import MAX_QUERY_LENGTH


class TagNames(forms.Field):
    """A parameter that may be repeated. Blank ones are dropped."""

    widget = forms.MultipleHiddenInput

    def clean(self, value: list[str] | None) -> list[str]:
        one = forms.CharField(required=False, max_length=MAX_QUERY_LENGTH)
        if len(names := [name for name in map(one.clean, value or []) if name]) > MAX_TAGS:
            raise forms.ValidationError(TOO_MANY_TAGS)
        return names


class SearchForm(forms.Form):
    q = forms.CharField(label="title", required=False, max_length=MAX_QUERY_LENGTH)
    tag = TagNames(label="tag")
    without = TagNames(label="excluded tag")
    genre = forms.CharField(label="genre", required=False, max_length=MAX_QUERY_LENGTH)
    spoilers = forms.BooleanField(required=False)
    page = forms.IntegerField(label="page", required=False, min_value=1, max_value=MAX_PAGE)


class TagActionForm(forms.Form):
    """A button of a tag, or with no `act`, the add-tag box."""

    act = forms.RegexField(
        r"^(up|down|clear|adopt|accept|turn-down|restore|remove|undo):[0-9]{1,18}\Z", required=False
    )


class StudyAnswerForm(forms.Form):
    answer = forms.ChoiceField(choices=[(name, name) for name in ("consent", "decline", "withdraw")])
    study = forms.IntegerField(min_value=0, max_value=2**63 - 1)
    member = forms.IntegerField()
