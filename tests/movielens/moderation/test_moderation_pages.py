from tagging.models import ModerationAct, Tag
from tagging.moderation.services import moderate
from tagging.tags.selectors import find_tag
from tagging.tags.services import apply_tag
from tests.factories import PAPER_ARMS, make_member, make_movie, make_running_experiment


def test_a_report_reaches_a_queue_without_arms_and_a_spoiler_is_folded(client, member):
    make_running_experiment()
    movie = make_movie(tags={"he dies": 1})
    tag = Tag.objects.get()
    client.get(movie.get_absolute_url())
    client.post(f"/movies/{movie.pk}/report/", {"tag": tag.pk, "reason": "spoiler"})

    client.force_login(make_member(group="Moderators").user)
    queue = client.get("/moderation/").text
    assert "he dies" in queue
    assert not any(word in queue for word in (*PAPER_ARMS, member.user.username))
    done = client.post(
        f"/moderation/tags/{tag.pk}/act/",
        {"kind": "spoiler", "movie": movie.pk, "from_queue": ""},
        follow=True,
    )
    assert "No reports wait" in done.text
    assert "<summary>Spoiler</summary>" in client.get(movie.get_absolute_url()).text
    client.post(f"/moderation/log/{ModerationAct.objects.get().pk}/undo/")
    assert "<summary>" not in client.get(movie.get_absolute_url()).text


def test_a_merge_is_previewed_first_and_then_the_old_address_redirects(client, db):
    make_movie(tags={"scifi": 1, "sci-fi": 2})
    old, new = find_tag("scifi"), find_tag("sci-fi")
    client.force_login(make_member(group="Moderators").user)
    address = f"/moderation/tags/{old.pk}/merge/?into=sci-fi"
    assert address in client.get("/moderation/tags/").text
    assert "1 application on 1 movie will move" in client.get(address).text
    assert find_tag("scifi") == old
    client.post(address)
    assert client.get(f"/tags/{old.pk}/").url == f"/tags/{new.pk}/"
    assert "no tag of that name" in client.get(f"/moderation/tags/{new.pk}/merge/?into=x", follow=True).text


def test_a_search_for_a_tag_spoils_no_movie_until_asked(client, db):
    spoilt, _ = make_movie("Spoilt", tags={"twist": 1}), make_movie("Open", tags={"twist": 1})
    tag = Tag.objects.get()
    assert "Show them too" not in client.get(f"/tags/{tag.pk}/").text
    moderate(kind=ModerationAct.Kind.SPOILER, tag=tag, movie=spoilt, actor=None)
    for address in (f"/tags/{tag.pk}/?", "/movies/?tag=twist&", "/api/v1/movies/?tag=twist&"):
        shown = client.get(address).text
        assert ("Open" in shown, "Spoilt" in shown) == (True, False)
        assert ("spoilers=1" in shown) != ("api" in address)
        assert "Spoilt" in client.get(f"{address}spoilers=1").text


def test_a_members_own_hidden_tag_links_to_no_missing_page(client, member):
    movie = make_movie()
    tag = apply_tag(member=member, movie=movie, name="buy now")
    moderate(kind=ModerationAct.Kind.HIDE_EVERYWHERE, tag=tag, movie=None, actor=None)
    for address in (movie.get_absolute_url(), "/me/"):
        page = client.get(address).text
        assert "buy now" in page
        assert f'href="/tags/{tag.pk}/"' not in page


def test_a_merge_preview_names_the_movies_on_which_the_target_would_hide_or_fold_the_tag(client, db):
    both = {"scifi": 1, "sci-fi": 1}
    hidden, folded = make_movie("Hidden", tags=both), make_movie("Folded", tags=both)
    without_source = make_movie("Elsewhere", tags={"sci-fi": 1})
    for kind, movie in [("hide-on-movie", hidden), ("spoiler", folded), ("hide-on-movie", without_source)]:
        moderate(kind=kind, tag=find_tag("sci-fi"), movie=movie, actor=None)
    client.force_login(make_member(group="Moderators").user)
    page = client.get(f"/moderation/tags/{find_tag('scifi').pk}/merge/?into=sci-fi").text
    assert "“scifi” will disappear from 1 movie, because “sci-fi” is hidden there: Hidden." in page
    assert "as a spoiler on 1 movie, because “sci-fi” is marked as a spoiler there: Folded." in page
    assert "Elsewhere" not in page
