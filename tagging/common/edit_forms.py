"""A form that saves only what its user changed, so that a page left open can't erase newer work."""

from functools import wraps
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db import transaction
from django.http import HttpRequest, QueryDict
from django.http.response import HttpResponseBase

from tagging.common.access import View
from tagging.common.site import lock_site


class EditForm(forms.Form):
    """Decorate its view with `posts_under_site_lock`.

    The hidden field `seen` holds a digest of each value that the page showed. A field that the user left
    alone takes the stored value. One that both they and someone else changed is refused once.
    """

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = {
            name: _as_sent(field, field.prepare_value(self.get_initial_for_field(field, name)))
            for name, field in self.fields.items()
            if name != "seen" and not field.disabled and not self.is_new()
        }
        self.initial["seen"] = urlencode({name: _digest(value) for name, value in stored.items()})
        self.conflicts: list[str] = []
        if self.is_bound:
            self._merge(stored, QueryDict(self.data.get(self.add_prefix("seen")) or self.initial["seen"]))

    def is_new(self) -> bool:
        """A form that adds a row has no stored values to keep."""
        return False

    def _merge(self, stored: dict[str, list[str]], seen: QueryDict) -> None:
        data = QueryDict(mutable=True)
        data.update(self.data)
        for name, value in stored.items():
            field, key = self.fields[name], self.add_prefix(name)
            sent = _as_sent(field, field.widget.value_from_datadict(data, self.files, key))
            if name not in seen or _digest(sent) == seen[name]:
                data.setlist(key, value)
            elif _digest(value) != seen[name] and sent != value:
                self.conflicts.append(name)
        data[self.add_prefix("seen")] = self.initial["seen"]
        self.data = data

    def clean(self) -> dict[str, Any] | None:
        for name in self.conflicts:
            self.add_error(
                None,
                f"Nothing was saved, because someone has changed “{self[name].label}” since you opened "
                "this page. Open it in another tab to see theirs, or save again to replace it with yours.",
            )
        return super().clean()


def posts_under_site_lock(view: View) -> View:
    """Hold the site lock during a POST, so that nobody saves between a form's validation and its save."""

    @wraps(view)
    def locked(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method != "POST":
            return view(request, *args, **kwargs)
        with transaction.atomic():
            lock_site()
            return view(request, *args, **kwargs)

    return locked


def _as_sent(field: forms.Field, value: Any) -> list[str]:
    """The value as a browser would send it."""
    if isinstance(value, bool):
        return ["on"] if value else []
    if isinstance(field, forms.DateTimeField):
        value = field.widget.format_value(value)
    values = value if isinstance(value, list) else [value]
    return sorted(str(each).replace("\r\n", "\n").strip() for each in values if each not in (None, ""))


def _digest(value: list[str]) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]
