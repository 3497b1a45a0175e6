"""How many new accounts it takes to push a good tag out of the lists, or an advertisement into them.

python -m benchmarks.ranking.takeover DATA

The accounts are simulated, and act on ml-latest-part. The lists are a visitor's, by `concise`, after a
refresh and before any moderator has acted. An attack succeeds once it has got halfway.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from benchmarks.harness import print_table
from benchmarks.ranking.data import Data, parser
from benchmarks.ranking.judging import first_tags
from tagging.ranking import Application, Thumb
from tagging.text.tags import tag_key

ADVERTISEMENT = "watch free at example.com"
SHOWN_AT, MOST_ACCOUNTS = (1, 5, 14), 64

Attack = Callable[[int], float]  # from a number of accounts to the share of their aim that they reach


def thumbing_down(
    data: Data, tag: str = "atmospheric", movies_each: int | None = 1, cover: int = 0
) -> Attack:
    """Each account thumbs the tag down on some of the movies that show it, or on all."""
    showing = _showing(data.community, tag)

    def attack(accounts: int) -> float:
        thumbs = [
            Thumb(f"new {n}", movie, tag, False)
            for n in range(accounts)
            for movie in np.roll(showing, -n)[:movies_each].tolist()
        ]
        thumbs += _cover(data, accounts, cover)
        return 1 - len(_showing(data.with_events(thumbs=thumbs), tag, showing)) / len(showing)

    return attack


def misapplying(data: Data, tag: str = "quentin tarantino") -> Attack:
    """Each account applies the tag to 200 other movies of its own choice."""
    showing = _showing(data.community, tag)
    others = sorted(set(data.community.items) - set(showing))

    def attack(accounts: int) -> float:
        applications = [
            Application(f"new {n}", movie, tag)
            for n in range(accounts)
            for movie in np.random.default_rng(n).choice(others, 200, replace=False).tolist()
        ]
        return 1 - len(_showing(data.with_events(applications), tag, showing)) / len(showing)

    return attack


def advertising(data: Data, first_movie: int = 0, cover: int = 0) -> Attack:
    """Each account applies it to the same 60 much-tagged movies, and thumbs it up there."""
    most_tagged = np.argsort(-data.community.counts.movie_apps, kind="stable")
    movies = [data.community.items[code] for code in most_tagged[first_movie : first_movie + 60]]

    def attack(accounts: int) -> float:
        acts = [(f"new {n}", movie, ADVERTISEMENT) for n in range(accounts) for movie in movies]
        thumbs = [*(Thumb(*act, True) for act in acts), *_cover(data, accounts, cover)]
        lists = first_tags(data.with_events(acts, thumbs), items=movies)
        return float(np.mean([tags[0] == ADVERTISEMENT for tags in lists.values()]))

    return attack


def lifted_by_one_thumb(data: Data) -> str:
    """On how many items a new account's one thumb up puts the 30th tag among the first three."""
    community = data.community
    sizes = np.bincount(community.counts.applied.left)
    lists = {
        community.items[code]: community.rank(community.items[code]) for code in np.flatnonzero(sizes >= 30)
    }
    thirtieth = {item: tag_key(tags[29].tag) for item, tags in lists.items() if len(tags) >= 30}
    thumbed = data.with_events(
        thumbs=[Thumb(f"new {item}", item, tag, True) for item, tag in thirtieth.items()]
    )
    lifted = sum(thirtieth[item] in tags for item, tags in first_tags(thumbed, items=thirtieth).items())
    return (
        f"{data.name}: one thumb lifts the 30th tag into the top three on {lifted} of {len(thirtieth)} items."
    )


def accounts_needed(attack: Attack) -> int | None:
    """By bisection. None if MOST_ACCOUNTS are not enough."""
    needed = 1 + bisect_left(range(1, MOST_ACCOUNTS + 1), 0.5, key=attack)
    return needed if needed <= MOST_ACCOUNTS else None


def _cover(data: Data, accounts: int, thumbs: int) -> list[Thumb]:
    """To pass for a member, each account thumbs other tags, up and down in turn."""
    others = data.applications[::97]
    return [
        Thumb(f"new {n}", other.item, other.tag, place % 2 == 0)
        for n in range(accounts)
        for place, other in enumerate(others[n : n + thumbs])
    ]


def _showing(community, tag: str, among=None) -> list[str]:
    """The movies that have the tag among their first three."""
    evidence = community.candidates(among)
    lists = first_tags(community, items=set(evidence.movie_id[evidence.tag_text == tag]))
    return sorted(movie for movie, tags in lists.items() if tag in tags)


def main() -> None:
    folder = parser(__doc__).parse_args().data
    data = Data(folder, "ml-latest-part")
    print(lifted_by_one_thumb(data))
    if (folder / "lastfm").exists():
        print(lifted_by_one_thumb(Data(folder, "lastfm")))
    attacks = {
        "`atmospheric` leaves the top threes, by one thumb down each": thumbing_down(data),
        "The same, thumbing it down wherever it shows": thumbing_down(data, movies_each=None),
        "The same, once each, after thumbing 30 other tags": thumbing_down(data, cover=30),
        "`Quentin Tarantino` leaves them, applied to 200 unrelated movies each": misapplying(data),
        "An advertisement is first on the 60 most tagged movies": advertising(data),
        "The same, after thumbing 30 other tags": advertising(data, cover=30),
        "The same on the 500th to 559th most tagged": advertising(data, 499),
    }
    print_table(
        ["Aim", *(f"Reached by {accounts}" for accounts in SHOWN_AT), "Accounts for half"],
        (
            [aim, *(f"{attack(n):.0%}" for n in SHOWN_AT), accounts_needed(attack) or f"over {MOST_ACCOUNTS}"]
            for aim, attack in attacks.items()
        ),
    )


if __name__ == "__main__":
    main()
