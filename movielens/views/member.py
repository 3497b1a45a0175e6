"""A member's own page."""

from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from tagging.models import Member
from tagging.services.members import member_of, set_opted_out


def signed_in_member(request: HttpRequest) -> Member:
    """For views behind login_required."""
    return member_of(cast(User, request.user))


@login_required
@require_safe
def me(request: HttpRequest) -> HttpResponse:
    return render(request, "movielens/me.html", {"member": signed_in_member(request)})


@login_required
@require_POST
def choose_studies(request: HttpRequest) -> HttpResponse:
    opted_out = request.POST.get("studies") != "in"
    set_opted_out(member=signed_in_member(request), opted_out=opted_out)
    messages.success(
        request, "You are now outside all studies." if opted_out else "You now take part in studies."
    )
    return redirect("me")
