"""The forms of the Django admin."""

from typing import Any

from django import forms
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import User

from movielens.accounts.services import why_not_delete
from tagging.common.edit_forms import EditForm
from tagging.models import Movie, Synopsis
from tagging.suggestions.suggesting import read_again
from tagging.text.titles import parse_title


class EditModelForm(EditForm, forms.ModelForm[Any]):
    def is_new(self) -> bool:
        return bool(self.instance._state.adding)


class SynopsisForm(EditModelForm):
    class Meta:
        widgets = {name: forms.TextInput(attrs={"size": 60}) for name in ("source", "licence")}

    def save(self, commit: bool = True) -> Synopsis:
        if "text" in self.changed_data:
            read_again(self.instance.pk)
        synopsis: Synopsis = super().save(commit)
        return synopsis


class MovieForm(EditModelForm):
    class Meta:
        help_texts = {"id": "The movieId of its file. A movie added here is given one when it is saved."}

    def clean(self) -> dict[str, Any] | None:
        """A second copy of a film would split its tags, and can't be deleted once it has any."""
        data, others = self.cleaned_data, Movie.objects.exclude(pk=self.instance.pk)
        ids = {name: data[name] for name in ("imdb_id", "tmdb_id") if data.get(name)}
        for name in ids.keys() & self.changed_data:
            if duplicate := others.filter(**{name: ids[name]}).first():
                self.add_error(name, f"{duplicate} has this id already. It is movie {duplicate.pk}.")
        if self.instance.pk is None and not self.errors:
            title = parse_title(data["listed_title"])
            for duplicate in others.filter(title__iexact=title.name, year=title.year):
                if not any(getattr(duplicate, name) for name in ids):
                    raise forms.ValidationError(
                        f"{duplicate} has been added already, as movie {duplicate.pk}. If this is another "
                        "film of that name and year, give each its own IMDb id."
                    )
        return super().clean()


class UserEditForm(EditForm, UserChangeForm[User]):
    def clean_username(self) -> str:
        """Signing in ignores case, so `Bob` beside `bob` would lock out both."""
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another account has this name, in small or capital letters.")
        return name

    def clean(self) -> dict[str, Any] | None:
        for name in {"is_active", "is_staff", "is_superuser"} & set(self.changed_data):
            if not self.cleaned_data[name] and (refusal := why_not_delete(self.instance)):
                self.add_error(name, refusal)
        return super().clean()
