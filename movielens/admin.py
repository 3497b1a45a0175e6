"""The Django admin. Only the catalogue and users can be edited. Other rows affect counters or are logs."""

from functools import partial
from typing import Any

from allauth.account.admin import EmailAddress
from allauth.account.decorators import secure_admin_login
from django import forms
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.forms import UserChangeForm
from django.contrib.auth.models import Group, User
from django.db import models, transaction
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.html import format_html
from rest_framework.authtoken.admin import TokenProxy  # type: ignore[attr-defined]

from experiments.models import CreditedThumb, Experiment, Judgement
from movielens.accounts.forms import AdminPasswordForm
from movielens.accounts.services import delete_login, set_address, why_not_delete
from movielens.accounts.sweeps import start_sweep
from movielens.common.refusals import refusal_as_form_error
from tagging.catalogue.posters import remove_own_posters, remove_posters, set_poster
from tagging.catalogue.services import claim_movie_id
from tagging.common.edit_forms import EditForm, posts_under_site_lock
from tagging.datasets import images
from tagging.films.titles import parse_title
from tagging.models import ArticleLookup, Genre, Member, Movie, Poster, PosterLookup, Synopsis, Tag
from tagging.models.search import SearchKey
from tagging.moderation.selectors import suspensions_in_force
from tagging.search.indexing import index_movies
from tagging.site.selectors import current_site
from tagging.suggestions.suggesting import read_again
from tagging.text.ids import checked_url

MAX_COLUMNS = 8
# The models that would give away a running panel's differences, and the path from each to its study.
ANSWERS: dict[type[models.Model], str] = {CreditedThumb: "experiment", Judgement: "task__participant__panel"}
TAGS_STAY = "A deactivated or deleted account’s tags and thumbs stay. To withdraw them, suspend the member."

# The admin's own sign-in form has no rate limit.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]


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
    new_poster = forms.FileField(
        required=False,
        widget=forms.FileInput({"accept": ",".join(images.SUFFIXES)}),
        help_text=f"Up to {images.MAX_BYTES // 10**6} MB. The site keeps a small copy.",
    )
    poster_credit = forms.CharField(required=False, widget=forms.TextInput({"size": 60}))
    remove_poster = forms.BooleanField(required=False)

    class Meta:
        help_texts = {"id": "The movieId of its file. A movie added here is given one when it is saved."}

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "poster_credit" and hasattr(self.instance, "poster"):
            return self.instance.poster.credit
        return super().get_initial_for_field(field, field_name)

    def clean_new_poster(self) -> bytes | None:
        upload = self.cleaned_data["new_poster"]
        with refusal_as_form_error():
            return images.small_copy(upload.read()) if upload else None

    def clean_year(self) -> int | None:
        year: int | None = self.cleaned_data["year"]
        if year and abs(year) > 9999:
            raise forms.ValidationError("A year has at most four digits.")
        return year

    def clean_url(self) -> str:
        with refusal_as_form_error():
            return checked_url(self.cleaned_data["url"])

    def clean(self) -> dict[str, Any] | None:
        """A second copy of a film would split its tags, and can't be deleted once it has any."""
        data, others = self.cleaned_data, Movie.objects.exclude(pk=self.instance.pk)
        ids = {name: data[name] for name in ("imdb_id", "tmdb_id") if data.get(name)}
        for name in ids.keys() & self.changed_data:
            if duplicate := others.filter(**{name: ids[name]}).first():
                self.add_error(name, f"{duplicate} has this id already. It is movie {duplicate.pk}.")
        if self.instance.pk is None and not self.errors and current_site().about_films:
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


class ReadOnlyAdmin(admin.ModelAdmin[Any]):
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> Any:
        # A trained suggester's binary payload takes megabytes.
        rows = super().get_queryset(request).only(*self.get_fields(request))
        if study := ANSWERS.get(self.model):
            hidden = [each.pk for each in Experiment.objects.unfrozen() if each.hides_differences]
            return rows.exclude(**{f"{study}__in": hidden})
        return rows

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = self.model._meta.concrete_fields
        return [field.name for field in fields if not isinstance(field, models.BinaryField)]

    def get_list_display(self, request: HttpRequest) -> Any:
        fields = map(self.model._meta.get_field, self.get_fields(request))
        return [field.name for field in fields if not isinstance(field, models.JSONField)][:MAX_COLUMNS]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.get_fields(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@admin.register(Tag)
class TagAdmin(ReadOnlyAdmin):
    search_fields = ["key"]
    list_filter = ["hidden"]


@method_decorator(posts_under_site_lock, "changeform_view")
class EditAdmin(admin.ModelAdmin[Any]):
    form: Any = EditModelForm


class SynopsisInline(admin.StackedInline[Synopsis, Movie]):
    model = Synopsis
    form = SynopsisForm


@admin.register(Movie)
class MovieAdmin(EditAdmin):
    form = MovieForm
    list_display = ["public_id", "title", "year", "num_apps"]
    list_display_links = ["public_id", "title"]
    formfield_overrides = {models.TextField: {"widget": forms.TextInput(attrs={"size": 60})}}
    search_fields = ["search_text", "title", "=item_id"]
    ordering = ["-num_apps", "id"]
    inlines = [SynopsisInline]
    readonly_fields = ["id", "public_id", "shown_poster"]
    list_filter = [("image", admin.EmptyFieldListFilter)]
    actions = ["remove_own_posters"]

    @admin.action(description="Remove your own posters from selected movies", permissions=["change"])
    def remove_own_posters(self, request: HttpRequest, queryset: models.QuerySet[Movie]) -> None:
        self.message_user(request, f"Posters removed: {remove_own_posters(queryset):,}.")

    def get_fields(self, request: HttpRequest, obj: Movie | None = None) -> Any:
        poster = ["new_poster", "poster_credit"]
        if obj and obj.image:
            poster = ["shown_poster", *poster, "remove_poster"]
        if current_site().about_films:
            return ["id", "listed_title", "genres", "imdb_id", "tmdb_id", "url", *poster, "seen"]
        return ["public_id", "listed_title", "year", "genres", "url", *poster, "seen"]

    @admin.display(description="poster")
    def shown_poster(self, movie: Movie) -> str:
        return format_html('<img src="{}" alt="Its poster" width="120">', movie.image_url)

    @admin.display(description="id", ordering="id")
    def public_id(self, movie: Movie) -> str:
        return "Given when it is saved" if movie.pk is None else movie.public_id

    def save_model(self, request: HttpRequest, obj: Movie, form: Any, change: bool) -> None:
        if not change:
            obj.pk, obj.added_in_admin = claim_movie_id(), True
        obj.set_title(obj.listed_title, is_film=current_site().about_films)
        # Saving every column would write back counters that members have moved since the row was read.
        described = ["listed_title", *Movie.READ_FROM_A_TITLE, "imdb_id", "tmdb_id", "url"]
        obj.save(update_fields=described if change else None, force_insert=not change)
        index_movies([obj.pk])
        if webp := form.cleaned_data["new_poster"]:
            set_poster(obj.pk, webp, credit=form.cleaned_data["poster_credit"])
        elif form.cleaned_data["remove_poster"]:
            remove_posters([obj.pk])
        else:
            Poster.objects.filter(pk=obj.pk).update(credit=form.cleaned_data["poster_credit"])


@admin.register(Synopsis)
class SynopsisAdmin(EditAdmin):
    form = SynopsisForm
    list_display = ["movie", "source", "licence"]
    search_fields = ["movie__search_text"]
    autocomplete_fields = ["movie"]

    def get_readonly_fields(self, request: HttpRequest, obj: Synopsis | None = None) -> list[str]:
        return ["movie"] if obj else []

    def response_post_save_add(self, request: HttpRequest, obj: Synopsis) -> HttpResponseRedirect:
        return HttpResponseRedirect(obj.movie.get_absolute_url())

    response_post_save_change = response_post_save_add


class GroupEditAdmin(EditAdmin, GroupAdmin):
    pass


class UserEditAdmin(EditAdmin, UserAdmin[User]):
    form = UserEditForm
    change_password_form = AdminPasswordForm

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        fieldsets = super().get_fieldsets(request, obj)
        moderation = ("Moderation", {"fields": ["suspension", "seen"]})
        return [fieldsets[0], moderation, *fieldsets[1:]] if obj else fieldsets

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        """A suspended member is reactivated only by undoing the suspension."""
        always = ["suspension", "last_login", "date_joined"]
        return [*always, "is_active"] if obj and _is_suspended(obj) else always

    @admin.display
    def suspension(self, user: User) -> str:
        if not (member := Member.objects.filter(user=user).first()):
            return "They have done nothing on the site."
        state = "They are suspended." if _is_suspended(user) else TAGS_STAY
        record = reverse("moderation-member", args=[member.pk])
        return format_html('{} <a href="{}">Open their record</a>.', state, record)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        typed, obj.email = obj.email, form.initial.get("email", "")
        # Saving every column would undo a change of password made since the row was read.
        columns = {field.name for field in User._meta.concrete_fields} - {"email"}
        obj.save(update_fields=columns & set(form.changed_data) if change else None)
        if "email" in form.changed_data:
            set_address(user=obj, email=typed)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        must_stay = obj and (obj == request.user or why_not_delete(obj))
        return not must_stay and super().has_delete_permission(request, obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django's own list would name the member's API token by its key."""
        _, counts, permissions, protected = super().get_deleted_objects(objs, request)
        return [str(user) for user in objs], counts, permissions, protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        if member := delete_login(user=obj, remove_contributions=False):
            # Inside the admin's transaction, each batch would hold its locks until the last had finished.
            transaction.on_commit(partial(start_sweep, member.pk))

    def delete_queryset(self, request: HttpRequest, queryset: models.QuerySet[User]) -> None:
        for user in queryset:
            self.delete_model(request, user)


def _is_suspended(user: User) -> bool:
    return suspensions_in_force().filter(member__user=user).exists()


admin.site.unregister(User)
admin.site.register(User, UserEditAdmin)
# Its list would show every member's key.
admin.site.unregister(TokenProxy)
# An address is edited in one place, on its user.
admin.site.unregister(EmailAddress)
admin.site.unregister(Group)
admin.site.register(Group, GroupEditAdmin)
admin.site.register(Genre, EditAdmin)
# A read-only page for these would stop the admin from deleting their movie.
UNLISTED = (SearchKey, Poster, PosterLookup, ArticleLookup)
for app in ("tagging", "experiments"):
    for model in apps.get_app_config(app).get_models():
        if not (admin.site.is_registered(model) or issubclass(model, UNLISTED)):
            admin.site.register(model, ReadOnlyAdmin)
