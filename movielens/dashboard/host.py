"""The page on which an owner makes and revokes a host site's keys."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from experiments.dashboard.common import actor
from movielens.dashboard.site import site_page
from movielens.host.keys import create_key, likely_sources, live_keys, revoke_key
from movielens.models import HostKey
from tagging.common.access import form_of, owners_only
from tagging.errors import RefusedError


class KeyForm(forms.Form):
    name = forms.CharField(max_length=50, widget=forms.TextInput({"placeholder": "web-server"}))

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if len(sources := likely_sources()) > 1:
            choices = [("", "Choose"), *((source, source) for source in sources)]
            self.fields["source"] = forms.ChoiceField(label="Its users were imported as", choices=choices)


@owners_only
@never_cache
def host_keys(request: HttpRequest) -> HttpResponse:
    """A new key is shown in the answer to its form, since a redirect would have to store it somewhere."""
    form, made, secret = KeyForm(request.POST or None), None, None
    if form.is_valid():
        try:
            made, secret = create_key(**form.cleaned_data, actor=actor(request))
            form = KeyForm()
        except RefusedError as error:
            form.add_error("name", str(error))
    context = {"form": form, "made": made, "secret": secret, "keys": live_keys(), "url": settings.TAGLENS_URL}
    return site_page(request, "dashboard/host.html", context | {"are_public": settings.TAGLENS_PUBLIC_PAGES})


@owners_only
@form_of("dashboard:host")
def revoke(request: HttpRequest, key_id: int) -> HttpResponse:
    key = get_object_or_404(HostKey, pk=key_id)
    revoke_key(key=key, actor=actor(request))
    messages.success(request, f"The key “{key.name}” is revoked. What it sent stays.")
    return redirect("dashboard:host")
