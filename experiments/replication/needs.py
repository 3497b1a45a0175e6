"""What a site should collect to answer each question, and the commands that do it."""

from itertools import count

from experiments.models import Experiment
from experiments.replication import paper
from experiments.replication.claims import Need
from tagging.models import Application, Site, Thumb
from tagging.ranking.learning.fitting import MIN_LABELS

SEARCHES = Need(
    "Two rankers need searches for tags. A running site records them, or you can import a file with the "
    "columns userId and tag, with the --source of those users.",
    ["taglens import_data searches.csv --source movielens"],
)


def tags(site: Site) -> list[Need]:
    if Application.objects.exists():
        return []
    what = f"The site has no tags yet. Import your own {site.items} and tags"
    if not site.about_films:
        return [Need(f"{what}.", ["taglens import_data items.csv tags.csv"])]
    return [
        Need(
            f"{what}, or MovieLens. TagLens has model-written labels for 270 movies of its latest edition, "
            "which are enough for RQ1 and RQ2.",
            ["taglens import_data ml-latest"],
        )
    ]


def ratings(site: Site) -> Need:
    return Need(
        f"Collect people’s ratings of whether tags are worth showing: at least {MIN_LABELS}, and more to "
        "narrow the intervals. Open the paper’s survey under Dashboard → Survey, or import a file with the "
        f"columns userId, {'movieId' if site.about_films else 'itemId'}, tag and rating.",
        ["taglens import_data ratings.csv --source raters"],
    )


def panel() -> Need:
    unfrozen = Experiment.objects.unfrozen().filter(design=Experiment.Design.PANEL).order_by("pk")
    if running := [each for each in unfrozen if not each.is_over]:
        return waiting_for(running[0].slug)
    slug = _free_slug("replication")
    what = (
        "Run a panel with the paper’s three rankers. Start the site where people can reach it, as “Run a "
        "panel” in the manual shows, and send 40 of them the link that the launch prints. More people "
        "narrow the intervals. When it closes, its answers become both thumbs and labels."
    )
    commands = _run(slug, f"--rankers {','.join(paper.PRECISION)}")
    if Thumb.objects.count() < MIN_LABELS:
        what += f" They answer RQ3. Then start a second wave, in which {paper.COMBINED} has thumbs to use."
        commands.append(f"taglens experiment next-wave {slug}")
    return Need(what, commands)


def counts() -> Need:
    what = (
        "Run a panel that shows the counts on a random half of each participant’s lists. More --movies or "
        "--participants narrow the interval."
    )
    return Need(what, _run(_free_slug("false-start"), "--counts"))


def waiting_for(slug: str) -> Need:
    return Need(
        f"Let “{slug}” run to its end. This shows its progress.", [f"taglens experiment report {slug}"]
    )


def _run(slug: str, options: str) -> list[str]:
    contact = '--contact "Your name, you@example.org"'
    return [
        f"taglens experiment create {slug} --design panel {options} {contact}",
        f"taglens experiment launch {slug}",
    ]


def _free_slug(stem: str) -> str:
    taken = set(Experiment.objects.values_list("slug", flat=True))
    return next(slug for n in count(1) if (slug := stem if n == 1 else f"{stem}-{n}") not in taken)
