"""From a MovieLens folder to the paper's Figure 4, with no site: python figure_4.py ml-latest

It needs pandas. The labels are those that TagLens ships, which a model wrote. Pass your own ratings in
their place, with the columns userId, movieId, tag and rating.
"""

import sys
from pathlib import Path

import pandas as pd

from experiments.evaluation import draw
from tagging.ranking import RANKERS, Community, evaluate
from tagging.ranking.value_labels import value_labels

# Otherwise pandas would take the tags "NA" and "null" for missing values.
tags = pd.read_csv(Path(sys.argv[1], "tags.csv"), keep_default_na=False)
implicit = [name for name, ranker in RANKERS.items() if not ranker.uses_thumbs]
result = evaluate(Community(tags), value_labels(tags), group="movie", rankers=implicit, details=False)

print(pd.DataFrame(result.rows())[["ranker", "item_top_n", "gain", "gain_low", "gain_high"]].round(3))
Path("figure4.svg").write_text(draw(result, "figure4").svg(), encoding="utf-8")
