"""What Sen, Vig and Riedl (2009) asked and found. Values that they only plot are left out."""

from tagging.ranking import RANKERS
from tagging.ranking.rankers import BayesianRanker

PAPER_RANKERS = [name for name, ranker in RANKERS.items() if not isinstance(ranker, BayesianRanker)]
BASELINE, IMPLICIT, COMBINED = "num-item-apps", "all-implicit", "all-implicit-explicit"
IMPLICIT_FEATURES = [
    name
    for name in PAPER_RANKERS
    if name != "random" and not RANKERS[name].learned and not RANKERS[name].uses_thumbs
]

# Each question, and the paper's answer.
QUESTIONS = {
    "RQ1": (
        "Which metric should judge a ranker?",
        "item-top-3. All three metrics put the rankers in much the same order. The two that measure "
        "precision give almost the same scores, while class-acc runs only from 61% to 70%.",
    ),
    "RQ2": (
        "How good are rankers that use only what members do anyway, such as tagging and searching?",
        "All of them beat a random order, which scores 0.41. Showing the most applied tags (num-item-apps) "
        "does well, apps-per-item is the best single feature, and a learned combination (all-implicit) does "
        "best, at 0.613.",
    ),
    "RQ3": (
        "How good are rankers that use members’ thumbs?",
        "They are better still. Three features of thumbs each beat all-implicit, with hierarchical-value "
        "first (0.626). Combining thumbs with the implicit signals (all-implicit-explicit) gives 0.658.",
    ),
    "Live study": (
        "Does the order hold when people see the rankers’ tags?",
        "Yes. Of the thumbs on their tags, 42.0% were up for num-item-apps, 44.1% for all-implicit and "
        "49.1% for all-implicit-explicit.",
    ),
    "RQ4": (
        "How does each kind of ranker fare as items get more tags?",
        "Precision rises with a movie’s number of applications. all-implicit-explicit leads at every "
        "density, and by most on movies with 77 applications or more.",
    ),
    "False start": (
        "Do counts beside the tags favour the most applied?",
        "The authors thought so. For two days their site showed counts, and the order was the reverse: 26% "
        "for num-item-apps, 17% for all-implicit and 14% for all-implicit-explicit. They had no control "
        "group, so the cause was never tested.",
    ),
}

ITEM_TOP_3 = {
    "random": 0.41,
    "num-apps": 0.418,
    "num-searches": 0.475,
    "num-search-users": 0.498,
    "num-users": 0.537,
    IMPLICIT: 0.613,
    "hierarchical-value": 0.626,
    COMBINED: 0.658,
}
PRECISION = {BASELINE: 0.420, IMPLICIT: 0.441, COMBINED: 0.491}

CORRELATIONS = (
    "Correlations across the rankers that had data. Across all 21, the paper’s first pair had a Pearson of "
    "0.98 and a Spearman of 0.99. The other two had a Pearson of 0.85 and 0.89, and a Spearman of 0.96 "
    "and 0.97."
)
SHARED_LOSS = f"In the paper, {COMBINED} lost 0.003, from 0.658 to 0.655."
# From its Table 2.
TOP_TAGS = {
    "num-item-apps": "prison · quentin tarantino · anime · time travel · holocaust",
    "num-apps": "classic · tumey's dvds · less than 300 ratings · 70mm · r",
    "num-users": "classic · comedy · action · sci-fi · fantasy",
    "num-searches": "comedy · classic · oscar (best picture) · seen more than once · action",
    "num-search-users": "comedy · oscar · classic · nudity (topless) · sci-fi",
    "tag-share": "anime · why the terrorists hate us · serial killer · jane austen · tom hanks",
    "apps-per-item": "pixar · mozart · johnny cash · quentin tarantino · monty python",
    "global-avg": "addiction · submarine · golden palm · superhero · james bond",
    "global-app-avg": "mafia · pixar · james bond · time travel",
    "hierarchical-value": "rome · dinosaur · adolf hitler · genocide · excellent script",
}
