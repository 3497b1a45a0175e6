"""The Rankers page: its upload, rankers from elsewhere, and the scores that it sets beside them."""

import re
import zipfile
from importlib import import_module
from io import BytesIO

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.utils.html import strip_tags

from experiments.models import Exposure
from experiments.serving.services import show_tags
from tagging.common import jobs
from tagging.common.access import MODERATORS, RESEARCHERS
from tagging.models import AuditEntry, MovieTag, Thumb, TrainedModel
from tagging.ranking import Prior, Priors
from tagging.serving.rankers import site_rankers
from tagging.serving.tag_lists import rank_tags
from tagging.site.selectors import current_site, live_models
from tagging.tags.services import store_thumb
from tagging.tasks import evaluate_rankers
from tagging.training import evaluation
from tagging.training import services as training
from tagging.training.services import set_priors
from tagging.training.versions import set_default_ranker
from tests.factories import make_member, make_movie, make_running_experiment
from tests.labelled import make_labelled_site
from tests.plugins import started_with, write_package

pytestmark = pytest.mark.django_db
PAGE = "/dashboard/rankers/"
SCORES = b"movieId,tag,score\n1,rain,2\n1,jazz,1\n9,rain,1\n"
HIDDEN = r'type="hidden" name="(\w+)" value="(.*?)"'
PACKAGE = """
mine = Feature("mine", "Prefers length.", per_tag(len))
ENTRIES = [mine, Ranker.of(mine), LearnedRanker("blend", "", (("mine", 1),))]
"""


@pytest.fixture
def staff(client):
    client.force_login(make_member("rae", RESEARCHERS).user)
    return client


@pytest.fixture
def movie():
    return make_movie(id=1, tags={"noir": 3, "jazz": 2, "rain": 1})


def upload(client, content=SCORES, file="scores.csv", **fields):
    form = {"act": "upload", "name": "mine", "file": SimpleUploadedFile(file, content), **fields}
    return client.post(PAGE, form, follow=True)


def zipped(*contents):
    with zipfile.ZipFile(packed := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return packed.getvalue()


def first_tag(movie):
    return rank_tags(movies=[movie], viewer=None, limit=1, rankers={movie.pk: "mine"})[0].tags[0].name


def row(client, name):
    items = re.findall(r"<li>.*?</li>", client.get(PAGE).text, re.DOTALL)
    return " ".join(strip_tags(next(item for item in items if f"<strong>{name}<" in item)).split())


def evaluate(**options):
    options = evaluation.Options(rankers=options.pop("rankers", ["all-implicit"]), shuffles=1, **options)
    run = evaluation.request_evaluation(options=options)
    evaluate_rankers()
    run.refresh_from_db()
    return run.result["rankers"]


def test_an_upload_makes_a_ranker_and_reports_its_coverage(staff, movie):
    page = upload(staff, reason="from R").text
    assert "Stored version 1 of mine. It covers 2 of the site&#x27;s 3 tags on movies (66.7%)" in page
    assert "1 of the 3 scores are for a tag that its movie does not show" in page
    assert first_tag(movie) == "rain"
    assert AuditEntry.objects.values_list("actor__username", "reason").get() == ("rae", "from R")
    assert "untrained" not in page + row(staff, "mine") and "Version 1 is live" in row(staff, "mine")


def test_a_file_rankers_page_lists_its_versions_and_rolls_them_back(staff, movie):
    upload(staff)
    page = upload(staff, zipped(b"movieId;tag;score\n1;jazz;0,5\n"), "scores.zip", confirmed="on").text
    assert "(66.7%)" in page and "(33.3%)" in page and first_tag(movie) == "jazz"
    back = staff.post(f"{PAGE}mine/", {"act": "back", "ranker": "mine", "version": 2}, follow=True)
    assert "a new file won’t replace it" in back.text and first_tag(movie) == "rain"
    assert "did not go live, because version 1 was pinned" in upload(staff).text
    assert staff.get(f"{PAGE}mine/?csv=versions").text.count("It covers") == 3
    training.request_training(options=training.Options(priors="refit"), actor=None)  # a file reads no prior


def hidden(client, page, button):
    """The hidden fields of the page's form that has this button."""
    forms = re.findall(r"<form.*?</form>", client.get(page).text, re.DOTALL)
    return dict(re.findall(HIDDEN, next(form for form in forms if button in form)))


def press(client, fields, act, page=f"{PAGE}mine/"):
    return client.post(page, fields | {"act": act}, follow=True).text


def test_a_double_click_makes_one_version_and_a_page_left_open_replaces_no_newer_file(staff, movie):
    left_open = hidden(staff, PAGE, "Add the scores")
    for _ in range(2):
        assert "Stored version 1" in upload(staff, **left_open).text
    assert TrainedModel.objects.count() == AuditEntry.objects.count() == 1
    corrected = SCORES.replace(b"jazz,1", b"jazz,3")
    assert "mine v1 was added after" in upload(staff, corrected, **left_open).text
    assert first_tag(movie) == "rain"
    upload(staff, corrected, **hidden(staff, PAGE, "Add the scores"))
    assert first_tag(movie) == "jazz"


def test_a_page_left_open_neither_pins_unpins_nor_removes_past_a_newer_version(staff, movie):
    upload(staff)
    left_open = hidden(staff, f"{PAGE}mine/", "Pin version 1")
    upload(staff, SCORES.replace(b"jazz,1", b"jazz,3"))
    current = hidden(staff, f"{PAGE}mine/", "Pin version 2")
    for _ in range(2):
        assert "v2 is live and pinned" in press(staff, current, "pin")
    for act in ("pin", "unpin", "back", "remove"):
        assert "live version changed" in press(staff, left_open, act)
    assert live_models()["mine"].pinned and first_tag(movie) == "jazz"
    for _ in range(2):
        assert "v2 stays live" in press(staff, current, "unpin")
    assert AuditEntry.objects.count() == 4


def test_a_page_left_open_does_not_undo_a_newer_choice_of_default(staff, movie):
    first, second = (hidden(staff, PAGE, f"Make default: {name}") for name in ("num-item-apps", "tag-share"))
    for _ in range(2):
        assert "num-item-apps is now the site’s default" in press(staff, first, "default", PAGE)
    assert "The default changed to num-item-apps" in press(staff, second, "default", PAGE)
    assert current_site().default_ranker == "num-item-apps" and AuditEntry.objects.count() == 1


@pytest.mark.parametrize("ranker", ["global-avg", "all-explicit", "num-searches", "random", "mine"])
def test_a_default_with_nothing_to_go_on_needs_confirming(staff, ranker):
    for number in range(1, 5):
        make_movie(f"Film {number}", id=number, tags={"noir": 5, "jazz": 4, "heist": 3, "rain": 2, "fog": 1})
    fog = MovieTag.objects.get(movie=1, tag__key="fog")
    store_thumb(member=make_member(), movie=fog.movie, tag=fog.tag, value=Thumb.DOWN)
    upload(staff)
    set_default_ranker(ranker="num-item-apps", actor=None)
    asked = {"act": "default", "ranker": ranker}
    page = staff.post(PAGE, asked).text
    assert "chance would pick" in page
    assert current_site().default_ranker == "num-item-apps"
    staff.post(PAGE, dict(re.findall(HIDDEN, page)))
    assert current_site().default_ranker == ranker


def test_a_file_that_covers_far_less_replaces_the_live_one_only_once_confirmed(staff, movie, tmp_path):
    whole, scrap = SCORES + b"1,noir,0\n", tmp_path / "scrap.csv"
    scrap.write_bytes(b"movieId,tag,score\n1,jazz,1\n")
    assert 'name="confirmed"' not in upload(staff, whole).text + staff.get(PAGE).text
    page = upload(staff, scrap.read_bytes()).text
    assert "chance would pick 67%" in page and 'name="confirmed"' in page
    with pytest.raises(CommandError, match=r"chance would pick .* add --yes"):
        call_command("add_ranker", "mine", str(scrap))
    assert first_tag(movie) == "rain" and TrainedModel.objects.count() == 1
    upload(staff, scrap.read_bytes(), confirmed="on")
    assert first_tag(movie) == "jazz"
    upload(staff, whole)
    call_command("add_ranker", "mine", str(scrap), "--yes")
    assert first_tag(movie) == "jazz"


@pytest.mark.parametrize("button", ["Roll back", "Make version 1 live"])
def test_no_version_leaves_the_defaults_lists_to_chance_without_asking(staff, button):
    tags = ["noir", "jazz", "heist", "rain", "fog"]
    movie = make_movie(id=1, tags=dict.fromkeys(tags, 1))

    def scores(*numbers):
        return "\n".join(["movieId,tag,score", *map("1,{},{}".format, tags, numbers)]).encode()

    upload(staff, scores(9))
    upload(staff, scores(1, 2, 3, 4, 5))
    set_default_ranker(ranker="mine", actor=None)
    assert "chance would pick 100%" in upload(staff, scores(0, 0, 0, 0, 0)).text
    fields = hidden(staff, f"{PAGE}mine/", button)
    page = press(staff, fields, "back" if button == "Roll back" else "pin")
    assert "chance would pick 67%" in page
    assert first_tag(movie) == "fog" and AuditEntry.objects.count() == 3
    staff.post(f"{PAGE}mine/", dict(re.findall(HIDDEN, page)))
    assert first_tag(movie) == "noir" and live_models()["mine"].pinned


def test_a_removed_ranker_is_gone_until_a_file_is_added_under_its_name(staff, movie):
    upload(staff)
    pin, remove = (hidden(staff, f"{PAGE}mine/", button) for button in ("Pin version", "Remove mine"))
    press(staff, pin, "pin")
    for _ in range(2):
        page = press(staff, remove, "remove")
        assert "mine is removed" in page and "<strong>mine<" not in page and ">missing<" not in page
    assert "live version changed" in press(staff, pin, "pin") and "mine" not in live_models()
    assert AuditEntry.objects.filter(action="Removed mine").count() == 1
    assert "Stored version 2" in upload(staff).text and first_tag(movie) == "rain"


def test_a_ranker_in_use_is_not_removed_and_a_finished_study_keeps_its_pages(staff, movie, tmp_path):
    def refused(cause, name="mine"):
        with pytest.raises(CommandError, match=cause):
            call_command("remove_ranker", name)

    upload(staff)
    refused("No file of scores", "concise")
    set_default_ranker(ranker="mine", actor=None)
    refused("the site's default")
    set_default_ranker(ranker="concise", actor=None)
    study = make_running_experiment(["mine", "random"])
    for _ in range(8):
        show_tags(movies=[movie], viewer=make_member(), page=Exposure.Page.MOVIE)
    refused("“study” has mine as an arm")
    call_command("experiment", "stop", "study", "--reason=Done")
    call_command("remove_ranker", "mine")
    assert "mine" not in site_rankers()
    for page in ("", "experiments/study/", "evaluation/", "why/?movie=1"):
        answer = staff.get(f"/dashboard/{page}")
        assert answer.status_code == 200 and "is missing" not in answer.text
    call_command("experiment", "export", study.slug, str(tmp_path / "export"))


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"name": "My Scores"}, "small letters, digits, hyphens"),
        ({"name": "extended"}, "is taken"),
        ({"content": b""}, "is empty"),
        ({"content": b"movieId,tag,score\n1,rain,<b>\n"}, "scores.csv, line 2"),
        ({"content": b"movieId,tag,score\n5,rain,1\n"}, "scores none of"),
        ({"file": "scores.xlsx"}, "scores.xlsx is a workbook"),
        ({"file": "scores.zip"}, "not a whole zip"),
        ({"file": "scores.zip", "content": zipped(SCORES, SCORES)}, "holds 2 files"),
        ({"encoding": "klingon"}, "klingon"),
    ],
)
def test_a_bad_upload_names_its_cause_and_keeps_what_was_typed(staff, movie, sent, cause):
    page = upload(staff, reason="second try", **sent).text
    assert cause in " ".join(re.findall(r'<ul class="errorlist".*?</ul>', page))
    assert 'value="second try"' in page and "<b>" not in page
    assert not TrainedModel.objects.exists()


def test_a_file_may_be_larger_than_other_forms_but_not_past_its_own_limit(staff, movie, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE, settings.TAGLENS_MAX_SCORES_BYTES = 1_000, 5_000
    assert "Stored version 1" in upload(staff, SCORES.ljust(5_000, b"\n")).text
    assert staff.post("/dashboard/survey/", {"file": BytesIO(b"x" * 2_000)}).status_code == 413
    unread = upload(staff, SCORES.ljust(7_000, b"\n"))
    assert unread.status_code == 413 and "taglens add_ranker" in unread.text
    over = SCORES.ljust(5_001, b"\n")
    for answer in (upload(staff, over), upload(staff, zipped(over), "scores.zip")):
        assert "once unzipped" in answer.context["upload"].errors["file"][0]
    assert TrainedModel.objects.count() == 1


def test_only_researchers_upload(client, movie):
    client.force_login(make_member(group=MODERATORS).user)
    assert upload(client).status_code == 403 and not TrainedModel.objects.exists()


def test_rankers_of_a_package_show_as_such_and_as_missing_once_it_is_gone(staff, movie, tmp_path):
    with started_with(write_package(tmp_path, PACKAGE)):
        training.rescale_starters()
        set_default_ranker(ranker="mine", actor=None)
        assert all("From the package mine 1" in row(staff, name) for name in ("mine", "blend"))
        assert "package" not in row(staff, "extended") and ">missing<" not in staff.get(PAGE).text
    page = staff.get(PAGE).text
    assert row(staff, "mine").startswith("mine missingNo working package adds it")
    assert "default, mine, is missing." in page and "members see tags ranked by <strong>concise" in page
    assert "Make default" in row(staff, "extended")


@pytest.mark.slow
def test_a_score_says_which_model_it_is_for(staff):
    make_labelled_site()
    found = evaluate()
    trained = found["all-implicit"]["item_top_n"]
    starter = found["num-item-apps"]["item_top_n"] + found["all-implicit"]["starter_gain"]["value"]
    assert abs(trained - starter) > 0.002
    assert f"{starter:.3f} item-top-3" in row(staff, "all-implicit")
    training.train_now(options=training.Options())
    assert f"{trained:.3f} item-top-3" in row(staff, "all-implicit")

    set_priors(priors=Priors(avg_fraction=Prior(1, 1)))
    assert "made under other priors" in staff.get(f"{PAGE}all-implicit/").text


@pytest.mark.slow
def test_scores_of_shared_applications_or_of_another_file_are_not_shown(staff):
    make_labelled_site()
    pairs = MovieTag.objects.values_list("movie", "tag__name", "num_apps")
    scores = "movieId,tag,score\n" + "".join(f"{movie},{tag},{score}\n" for movie, tag, score in pairs)
    upload(staff, scores.encode())
    evaluate(rankers=["mine"], shared=True)
    assert "item-top-3" not in row(staff, "num-item-apps")
    score = f"{evaluate(rankers=['mine'])['num-item-apps']['item_top_n']:.3f} item-top-3"
    evaluate(rankers=["mine"], shared=True)
    assert score in row(staff, "num-item-apps") and score in row(staff, "mine")
    upload(staff, scores.replace(",1\n", ",9\n").encode(), confirmed="on")
    assert "item-top-3" not in row(staff, "mine")
    page = staff.get("/dashboard/evaluation/").text
    assert all(said in page for said in ("Version 1.", "mine v1"))


def test_an_upgrade_names_the_version_that_an_evaluation_scored(staff, movie):
    upload(staff)
    result = {"rankers": {"mine": {}}, "files": {"mine": live_models()["mine"].score_file_id}}
    run = jobs.run_job(evaluation.JOB, lambda run: result)
    upload(staff, SCORES.replace(b"jazz,1", b"jazz,3"))
    upload(staff)
    import_module("tagging.migrations.0024_name_evaluated_versions").name_evaluated_versions(apps, None)
    run.refresh_from_db()
    assert run.result["versions"] == {"mine": 1}
