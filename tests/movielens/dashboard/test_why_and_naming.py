"""“Why this tag?” during a study, and how staff name a movie or a member."""

import html
import re

import pytest

from experiments.lifecycle import services as lifecycle
from experiments.lifecycle.lookups import find_member, name_of
from experiments.models import Exposure
from experiments.serving.services import set_thumb, show_tags
from experiments.studies.selectors import pseudonym
from tagging.common.access import RESEARCHERS
from tagging.common.site import update_site
from tagging.errors import RefusedError
from tagging.models import Member, Tag
from tests.experiments.panels import launched_panel, tagged_movies, take_part
from tests.factories import make_member, make_movie, make_running_experiment

pytestmark = pytest.mark.django_db
WHY, PREVIEW = "/dashboard/why/", "/dashboard/experiments/study/preview/"
TAGS = {"noir": 3, "rainy": 2, "a good deal longer": 1}
ARMS = ["num-item-apps", "tag-length"]


@pytest.fixture
def staff(client):
    client.force_login(make_member("rae", RESEARCHERS).user)
    return client


def why(staff, movie, **asked):
    return staff.get(WHY, {"movie": f"id {movie.pk}", **asked})


def test_a_member_in_a_study_is_explained_by_their_arm_and_nothing_is_logged(staff):
    make_running_experiment(ARMS)
    ann, movies = make_member("ann"), [make_movie(tags=TAGS) for _ in range(6)]
    pages = [why(staff, movie, member="ann") for movie in movies]
    assert not Exposure.objects.exists()
    for page, shown in zip(
        pages, show_tags(movies=movies, viewer=ann, page=Exposure.Page.MOVIE), strict=True
    ):
        assert page.context["top"] == [tag.name for tag in shown.tags]
        assert page.context["seen"].arm == Exposure.objects.get(movie=shown.movie).arm
        assert "their arm for this movie" in page.text


def test_the_page_says_when_someone_gets_the_default_or_another_ranker_than_was_asked(staff):
    study, movie = make_running_experiment(ARMS), make_movie(tags=TAGS)
    make_member("ann")
    Member.objects.filter(pk=make_member("bo").pk).update(opted_out=True)
    for outsider, cause in [("", "visitors take"), ("rae", "staff take"), ("bo", "they opted out")]:
        page = why(staff, movie, member=outsider)
        assert page.context["ranker"].name == "concise"
        assert f"outside the running study, because {cause}" in page.text
    other = why(staff, movie, member="ann", ranker="random").text
    assert "would lead with" in other and "as seen by" not in other
    lifecycle.pause(experiment=study, reason="Lunch")
    update_site(default_ranker="gone")
    page = why(staff, movie, member="ann").text
    assert "The study is paused" in page and "gone is missing, so concise is the fallback" in page


@pytest.mark.parametrize(("page", "field"), [(WHY, "movie"), (PREVIEW, "q")])
def test_a_number_is_a_title_before_it_is_an_id_and_every_link_reaches_its_movie(staff, page, field):
    make_running_experiment(ARMS)
    armageddon = make_movie("Armageddon (1998)", id=1917, tags=TAGS)
    assert staff.get(page, {field: "1917"}).context["match"].movie == armageddon
    war = make_movie("1917 (2019)", id=5, tags={"war": 1})
    for typed, movie in [("1917", war), (" 1917 (2019)", war), ("5", war), ("ID 1917", armageddon)]:
        assert staff.get(page, {field: typed}).context["match"].movie == movie
    link = re.search(r'href="([^"]+)">Armageddon', staff.get(page, {field: "1917"}).text)[1]
    assert staff.get(page + html.unescape(link)).context["match"].movie == armageddon
    for typed in ("id 6", "9" * 30, "zzz"):
        assert "No movie has" in staff.get(page, {field: typed}).text
    assert f"{WHY}?movie=id+1917" in staff.get("/movies/1917/").text


def test_a_preview_shows_no_stand_in_under_the_name_of_a_missing_ranker(staff):
    make_running_experiment(["gone", "tag-length"])
    page = staff.get(PREVIEW, {"movie": make_movie(tags={"noir": 1}).pk})
    assert [names for _, names in page.context["lists"]] == [None, ["noir"]]
    assert "Its ranker is missing" in page.text


def test_why_and_exclude_take_the_same_names_for_a_member(staff):
    study, movie, ann = make_running_experiment(ARMS), make_movie(tags=TAGS), make_member("ann")
    show_tags(movies=[movie], viewer=ann, page=Exposure.Page.MOVIE)
    set_thumb(member=ann, movie=movie, tag=Tag.objects.get(key="noir"), value=1)
    for typed in ("ANN", ann.pk, f"Member {ann.pk}", f"member {ann.pk} (ann)", pseudonym(study, ann.pk)):
        assert why(staff, movie, member=typed).context["viewer"] == f"member {ann.pk} (ann)"
        staff.post("/dashboard/experiments/study/manage/exclude_member/", {"member": typed, "reason": "Bot"})
        assert study.exclusions.get().member == ann
        study.exclusions.all().delete()
    make_member(str(ann.pk))
    assert "fits more than one member" in why(staff, movie, member=ann.pk).text


def test_a_recruiters_id_that_is_also_a_members_id_is_not_guessed_at():
    tagged_movies()
    panel, ann = launched_panel(), make_member("ann")
    recruited = take_part(panel, "P7", movies=0).member
    assert find_member("P7") == find_member("P7", panel) == recruited
    namesake = take_part(panel, str(ann.pk), movies=0).member
    assert find_member(str(ann.pk), panel) == find_member(name_of(namesake)) == namesake
    with pytest.raises(RefusedError, match=rf"“member {ann.pk} \(ann\)” or “m-\w+ \({ann.pk}\)”"):
        find_member(str(ann.pk))
