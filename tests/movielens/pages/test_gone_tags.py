"""What is left of a tag that was hidden, removed or merged."""

import re
from types import SimpleNamespace

import pytest

from movielens.accounts.services import delete_account
from tagging.models import ModerationAct, Tag, TagSearch, Thumb
from tagging.moderation.renaming import rename_tag
from tagging.moderation.services import moderate, report_tag
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag, record_search, remove_tag, store_thumb
from tests.factories import make_member, make_movie
from tests.movielens.pages.test_pages import IN_PLACE, chips, post
from tests.tagging.moderation.test_moderation import merge

Kind = ModerationAct.Kind
SECRET = "call 555-0199"


def acts(page):
    return re.findall(r'name="act" value="(.*?)"', page.text)


@pytest.fixture
def secret(member):
    """A tag with an earlier name, on one movie. The member has thumbed, reported and searched for it."""
    movie, author = make_movie(tags={"noir": 1}), make_member()
    tag = apply_tag(member=author, movie=movie, name="old name")
    rename_tag(tag=tag, name=SECRET, actor=None)
    store_thumb(member=member, movie=movie, tag=tag, value=Thumb.DOWN)
    report_tag(member=member, movie=movie, tag=tag, reason="spam")
    record_search(member=member, tag=tag)
    return SimpleNamespace(movie=movie, author=author, tag=tag, alias=tag.aliases.get())


@pytest.fixture(params=[Kind.HIDE_ON_MOVIE, Kind.HIDE_EVERYWHERE, "removed with its author"])
def gone(request, secret):
    if request.param in Kind.values:
        moderate(kind=request.param, tag=secret.tag, movie=secret.movie, actor=None)
    else:
        delete_account(user=secret.author.user, remove_contributions=True)
    return secret


def test_a_gone_tag_has_no_page_under_any_of_its_ids(client, gone):
    for root in ("", "/api/v1"):
        assert {client.get(f"{root}/tags/{tag.pk}/").status_code for tag in (gone.tag, gone.alias)} == {404}


def test_a_gone_tags_text_reaches_no_other_member(client, gone):
    addresses = """/ /me/ /me/data.csv /movies/?tag=old+name /movies/?q=old+name /tags/complete/?q=call
        /movies/{0}/ /movies/{0}/report/ /movies/{0}/why/ /api/v1/movies/{0}/ /api/v1/movies/?tag=old+name
        /api/v1/tags/?q=call /api/v1/me/thumbs/ /api/v1/me/data/"""
    for address in addresses.format(gone.movie.pk).split():
        page = client.get(address)
        assert (address, page.status_code, SECRET in page.text) == (address, 200, False)
    assert TagSearch.objects.count() == 1
    for tag in (gone.tag, gone.alias):
        for verb in ("up", "clear", "adopt", "remove", "undo", "accept", "turn-down", "restore"):
            assert SECRET not in post(client, gone.movie, IN_PLACE, act=f"{verb}:{tag.pk}").text
            assert SECRET not in client.get(post(client, gone.movie, act=f"{verb}:{tag.pk}").url).text


def test_all_that_a_gone_chip_offers_is_to_take_back_ones_own_thumb(client, gone):
    page, clear = client.get("/me/"), f"clear:{gone.tag.pk}"
    assert (acts(page), f"/tags/{gone.tag.pk}/" in page.text) == ([clear], False)
    post(client, gone.movie, act=clear)
    assert not Thumb.objects.exists()


def test_its_author_still_reads_a_tag_that_is_hidden_on_its_only_movie(client, secret):
    moderate(kind=Kind.HIDE_ON_MOVIE, tag=secret.tag, movie=secret.movie, actor=None)
    client.force_login(secret.author.user)
    for address in (secret.movie.get_absolute_url(), "/me/", "/me/data.csv", "/api/v1/me/tags/"):
        page = client.get(address).text
        assert (SECRET in page, f"/tags/{secret.tag.pk}/" in page) == (True, False)


@pytest.mark.parametrize("kind", [Kind.HIDE_ON_MOVIE, Kind.HIDE_EVERYWHERE])
def test_a_moderator_finds_a_hidden_tag_and_undoes_the_hiding(client, secret, kind):
    hiding = moderate(kind=kind, tag=secret.tag, movie=secret.movie, actor=None)
    client.force_login(make_member(group="Moderators").user)
    assert SECRET in client.get("/moderation/tags/?q=call").text
    undo = f"/moderation/log/{hiding.pk}/undo/"
    assert undo in client.get(f"/moderation/tags/{secret.tag.pk}/").text
    client.post(undo)
    assert SECRET in client.get(f"/tags/{secret.tag.pk}/").text


def test_text_removed_with_its_author_is_not_in_moderation_but_its_acts_can_be_undone(client, secret):
    hiding = moderate(kind=Kind.HIDE_EVERYWHERE, tag=secret.tag, movie=None, actor=None)
    delete_account(user=secret.author.user, remove_contributions=True)
    client.force_login(make_member(group="Moderators").user)
    undo = f"/moderation/log/{hiding.pk}/undo/"
    assert undo in client.get("/moderation/log/").text
    pages = [client.post(undo, {"from_tag": ""}, follow=True)]
    pages += [client.get(f"/moderation/{page}") for page in ("", "log/", "tags/", "tags/?q=call")]
    for root in (f"/moderation/tags/{tag.pk}/" for tag in (secret.tag, secret.alias)):
        pages += [
            client.get(root, follow=True),
            client.get(f"{root}merge/?into=noir", follow=True),
            client.post(f"{root}merge/?into=noir", follow=True),
            client.post(f"{root}act/", {"kind": "hide-everywhere"}, follow=True),
            client.post(f"{root}act/", {"kind": "rename", "name": "other"}, follow=True),
        ]
    assert {page.status_code for page in pages} == {200}
    assert [page.request["PATH_INFO"] for page in pages if SECRET in page.text] == []
    assert (Tag.objects.get(pk=secret.tag.pk).hidden, ModerationAct.objects.count()) == (False, 2)


def test_a_tag_can_be_merged_into_one_that_nobody_uses(client, secret):
    delete_account(user=secret.author.user, remove_contributions=True)
    client.force_login(make_member(group="Moderators").user)
    address = f"/moderation/tags/{find_tag('noir').pk}/merge/?into={SECRET}"
    assert "Merge the other way" not in client.get(address).text
    client.post(address)
    assert find_tag("noir") == secret.tag


@pytest.mark.parametrize("method", ["get", "post"])
def test_merging_into_a_former_name_does_not_reveal_a_removed_tag(client, secret, method):
    client.force_login(make_member(group="Moderators").user)
    address = f"/moderation/tags/{find_tag('noir').pk}/merge/?into=old+name"
    assert SECRET in client.get(address).text
    delete_account(user=secret.author.user, remove_contributions=True)
    page = getattr(client, method)(address, follow=True).text
    assert ("a tag that has been removed" in page, SECRET in page) == (True, False)
    assert find_tag("noir").name == "noir"


@pytest.mark.parametrize("is_spoiler", [False, True])
def test_a_thumbed_tag_that_left_its_movie_is_named_while_it_shows_on_another(client, secret, is_spoiler):
    make_movie(tags={SECRET: 1})
    if is_spoiler:
        moderate(kind=Kind.SPOILER, tag=secret.tag, movie=secret.movie, actor=None)
    remove_tag(member=secret.author, movie=secret.movie, tag=secret.tag)
    assert all(SECRET in client.get(address).text for address in ("/me/data.csv", "/api/v1/me/thumbs/"))
    me, clear = client.get("/me/"), f"clear:{secret.tag.pk}"
    assert acts(me) == [clear]
    assert f"<bdi>{SECRET} (no longer on this movie)</bdi>" in me.text
    assert ("<summary>Spoiler" in me.text) == is_spoiler


def test_the_buttons_of_a_chip_rendered_before_a_merge_act_on_the_merged_tag(client, member):
    movie = make_movie(tags={"scifi": 1, "sci-fi": 1})
    old, new = apply_tag(member=member, movie=movie, name="scifi"), find_tag("sci-fi")
    merge("scifi", "sci-fi")
    for verb in ("up", "remove"):
        post(client, movie, act=f"{verb}:{old.pk}")
    assert (Thumb.objects.get().tag, member.applications.count()) == (new, 0)
    post(client, movie, act=f"undo:{old.pk}")
    assert member.applications.get().tag == new


def test_a_chip_rendered_before_a_rename_is_adopted_under_the_new_name(client, member):
    movie = make_movie(tags={"scifi": 1})
    tag = find_tag("scifi")
    rename_tag(tag=tag, name="science fiction", actor=None)
    assert chips(post(client, movie, IN_PLACE, act=f"adopt:{tag.pk}"), "own") == ["science fiction"]


@pytest.mark.parametrize("verb", ["adopt", "undo"])
def test_a_gone_tag_cannot_be_brought_back_by_its_id(client, member, gone, verb):
    assert post(client, gone.movie, IN_PLACE, act=f"{verb}:{gone.tag.pk}").status_code == 400
    assert not member.applications.exists()


def test_adopting_from_a_page_rendered_before_a_merge_adopts_the_merged_tag(client, member):
    movie = make_movie(tags={"scifi": 1, "sci-fi": 1})
    old = find_tag("scifi")
    merge("scifi", "sci-fi")
    assert chips(post(client, movie, IN_PLACE, act=f"adopt:{old.pk}"), "own") == ["sci-fi"]
