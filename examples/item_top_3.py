"""Recompute item-top-3 from the file that `taglens evaluate --out results` writes."""

import pandas as pd

rows = pd.read_csv("results/held_out_scores.csv", keep_default_na=False).query("scored == 1")


def item_top_3(ranker):
    score = f"score:{ranker}"
    tags = rows.groupby(["shuffle", "group", "tag"]).agg({"valuable": "mean", score: "first"})
    scores = tags.groupby(["shuffle", "group"])[score]
    first, last = (scores.rank(method=end, ascending=False) for end in ("min", "max"))
    chance = ((4 - first) / (last - first + 1)).clip(0, 1)  # of a place in the top three, given ties
    groups = (
        pd.DataFrame({"good": chance * tags.valuable, "shown": chance}).groupby(["shuffle", "group"]).sum()
    )
    return (groups.good / groups.shown).mean()


print(item_top_3("extended"))
