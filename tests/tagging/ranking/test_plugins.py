import pytest

from tagging.ranking import PAPER, RANKERS, Community, FormulaError, train_all
from tagging.ranking.features import FEATURES
from tests.needs import ROOT
from tests.plugins import EXAMPLE, started_with, write_package


def offering(formula, options=""):
    return f"""
mine = Feature("mine", "", {formula}, {options})
sound = Feature("sound", "", lambda e, _: e.letters)
ENTRIES = [Ranker.of(mine), mine, sound, Ranker.of(sound), LearnedRanker("blend", "", (("mine", 1),))]
"""


def test_the_docs_show_the_examples_entry_point():
    page = (ROOT / "docs" / "choose-a-ranker.md").read_text()
    assert (EXAMPLE / "pyproject.toml").read_text().split("\n\n")[-1] in page


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("lambda e, _: 1 / 0", "", "raised ZeroDivisionError: division by zero"),
        ("lambda e, _: e.tag_users / e.tag_items", "", "gave nan"),
        ("lambda e, _: e.letters * np.inf", "", "gave inf for the tag 'noir'"),
        ("lambda e, _: -e.letters", "log=True", "gave -4.0"),
        ("lambda e, _: 1", "", "gave the shape () for 6 tags"),
        ("lambda e, _: e.tag_text", "", "could not convert string"),
        ("lambda e, _: np.negative(e.letters, out=e.letters)", "", "read-only"),
        ("lambda e, _: e.letters - e.letters.mean()", "", "whichever tags are scored with it"),
        ("lambda e, _: e.tag_ups", "", 'needs source="thumbs"'),
        ("lambda e, _: e.words", "direction=0", "direction is 1 or -1"),
        ("lambda e, _: e.words", "high=[Reason('So.', lambda e, _: e.nothing)]", "raised AttributeError"),
        ("lambda e, _: e.words", "high=['So.']", "AttributeError"),
    ],
)
def test_a_faulty_feature_is_left_out_with_its_rankers(tmp_path, formula, options, cause):
    with started_with(write_package(tmp_path, offering(formula, options))) as plugins:
        assert plugins.packages == {"sound": "mine 1"}
        assert cause in plugins.left_out["mine"]
        assert cause in plugins.left_out["blend"]
        assert not {"mine", "blend"} & {*RANKERS, *FEATURES}


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("import nothing_such", "mine 1", "mine:ENTRIES could not be loaded: ModuleNotFoundError"),
        ("raise SystemExit(3)", "mine 1", "SystemExit"),
        ("ENTRIES = [1]", "mine 1", "must be a list of Feature"),
        ("ENTRIES = [Feature('echo', '', lambda e, _: e.words)]", "echo", "is taken"),
        ("ENTRIES = [LearnedRanker('extended', '', (('echo', 1),))]", "extended", "is taken"),
        ("ENTRIES = [Feature('My/Own', '', lambda e, _: e.words)]", "My/Own", "starts with a letter"),
        ("ENTRIES = [LearnedRanker('blend', '', ())]", "blend", "names each feature once"),
        ("ENTRIES = [Ranker('lone', '')]", "lone", "There is no feature lone."),
    ],
)
def test_a_faulty_package_changes_nothing(tmp_path, source, name, cause):
    before = dict(RANKERS), dict(FEATURES)
    with started_with(write_package(tmp_path, source)) as plugins:
        assert cause in plugins.left_out[name]
        assert before == (RANKERS, FEATURES)


def test_a_formula_that_fails_on_one_tag_costs_only_its_own_rankers(tmp_path):
    site, failures = Community([(0, 1, "boom")]), []
    with started_with(write_package(tmp_path, offering("per_tag(lambda text: 1 / (text != 'boom'))"))):
        with pytest.raises(FormulaError, match="The feature mine raised ZeroDivisionError"):
            RANKERS["mine"].score(site.candidates(), PAPER)
        trained = train_all(site, [], on_failure=failures.append)
    assert (list(trained), len(failures)) == ([name for name in RANKERS if RANKERS[name].learned], 1)
