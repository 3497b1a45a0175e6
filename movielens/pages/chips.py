"""Renders a tag as a chip with its buttons. A search page has sixty, and a template is too slow for that."""

from collections.abc import Iterable
from html import escape
from typing import Literal

from django import template
from django.utils.safestring import SafeString, mark_safe

from tagging.serving.tag_lists import ShownTag

register = template.Library()
Part = Literal["tag", "own"]
LABEL_LENGTH = 60
BYTES_IN_A_RESULT = 20_000  # about 30 ordinary chips


@register.simple_tag
def chips(tags: Iterable[ShownTag], part: Part, movie_id: int, noun: str) -> SafeString:
    return mark_safe("".join(_chip(tag, part, movie_id, noun) for tag in tags))


@register.simple_tag
def first_chips(tags: Iterable[ShownTag], part: Part, movie_id: int, noun: str) -> SafeString:
    """The chips for a search result, cut short so that a member's many long tags can't bloat the page."""
    html = ""
    for tag in tags:
        chip = _chip(tag, part, movie_id, noun)
        if len((html + chip).encode()) > BYTES_IN_A_RESULT:
            anchor = "your-tags" if part == "own" else "tags-heading"
            html += f'<li class="more"><a href="/movies/{movie_id}/#{anchor}">More on its page</a></li>'
            break
        html += chip
    return mark_safe(html)


def _chip(tag: ShownTag, part: Part, movie_id: int, noun: str) -> str:
    # The name is the only text here that a member wrote. The noun was checked when it was set.
    name, label = escape(tag.name), escape(tag.name[:LABEL_LENGTH])
    up = _thumb("up", tag.id, label, tag.thumb > 0, f"Worth showing for this {noun}")
    down = _thumb("down", tag.id, label, tag.thumb < 0, f"Not worth showing for this {noun}")
    if tag.gone:
        # The tag has left the movie, so the member can only take back their thumb.
        body = f"<bdi>{name}</bdi>\n{up if tag.thumb > 0 else down if tag.thumb < 0 else ''}\n"
    else:
        body = f'<a {_link(tag)} dir="auto">{name}</a>\n{up}\n{down}\n{_adopt_or_remove(tag, part, label)}\n'
    if tag.spoiler:
        body = f"<details><summary>Spoiler</summary><div>{body}</div></details>"
    classes = "chip gone" if tag.gone else "chip"
    return f'\n<li class="{classes}" id="{part}-{movie_id}-{tag.id}">\n{body}</li>\n'


def _link(tag: ShownTag) -> str:
    return (
        'title="A moderator has hidden this tag"' if tag.hidden else f'href="/tags/{tag.id}/" rel="nofollow"'
    )


def _thumb(direction: str, tag_id: int, name: str, pressed: bool, title: str) -> str:
    """It sets a state rather than toggles one, so sending it twice is harmless."""
    action, state = ("clear", "true") if pressed else (direction, "false")
    return (
        f'<button name="act" value="{action}:{tag_id}" class="{direction}" aria-pressed="{state}" '
        f'aria-label="Thumb {direction}: {name}" title="{title}"></button>'
    )


def _adopt_or_remove(tag: ShownTag, part: Part, name: str) -> str:
    if part == "own":
        return (
            f'<button name="act" value="remove:{tag.id}" class="remove" '
            f'aria-label="Remove your tag: {name}" title="Remove your tag"></button>'
        )
    action, state = ("remove", "true") if tag.mine else ("adopt", "false")
    return (
        f'<button name="act" value="{action}:{tag.id}" class="adopt" aria-pressed="{state}" '
        f'aria-label="Add to your tags: {name}" title="Add to your tags, or remove again"></button>'
    )
