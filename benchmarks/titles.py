"""How often a title search finds the movie that was meant, for several simulated ways of typing it.

    python -m benchmarks.titles HOME

HOME is a site that speed/build_site.py made from real titles. speed/pages.py times the search.
"""

import argparse
import random
import re

from benchmarks import harness

KNOWN = 3_000  # the most tagged movies, whose titles are typed


def misspelt(title, rng):
    word = max(title.split(), key=len)
    place = rng.randrange(len(word))
    return title.replace(word, word[:place] + word[place + 1 :], 1) if len(word) > 4 else title


# Simulated ways to type a title, from its lower-case name and its year.
WAYS = {
    "The whole title": lambda title, year, rng: title,
    "With its year": lambda title, year, rng: f"{title} {year}",
    "Without punctuation": lambda title, year, rng: re.sub(r"[^\w ]", "", title),
    "Without spaces": lambda title, year, rng: title.replace(" ", ""),
    "With or without “the”": lambda title, year, rng: (
        title[4:] if title.startswith("the ") else f"the {title}"
    ),
    "With a stray word": lambda title, year, rng: (
        f"{title} {rng.choice(['movie', 'film', 'dvd', 'original'])}"
    ),
    "With a letter missing": lambda title, year, rng: misspelt(title, rng),
    "Its longest word": lambda title, year, rng: max(title.split(), key=len),
}


def typed_titles(number):
    """Each way's texts, with the id of the movie that was meant."""
    from tagging.models import Movie

    rng = random.Random(0)
    known = list(Movie.objects.order_by("-num_apps", "pk").values_list("pk", "title", "year")[:KNOWN])
    movies = rng.sample(known, number)
    return {
        name: [(way(title.lower(), year, rng), pk) for pk, title, year in movies]
        for name, way in WAYS.items()
    }


def found(home, number, show_misses):
    """How often the movie that was meant comes first, is on the first page, or is at least offered."""
    harness.open_site(home)
    from tagging.search.titles import TitleSearch

    rows = []
    for kind, texts in typed_titles(number).items():
        outcomes = []
        for text, meant in texts:
            search = TitleSearch(text)
            page, near = ([movie.pk for movie in movies] for movies in (search[:20], search.near_titles()))
            outcomes.append((meant in page[:1], meant in page, meant in page + near))
            if show_misses and meant not in page[:3] + near and kind != "Its longest word":
                print(f"{kind}: {text} gives {[str(movie) for movie in search[:2]]}")
        rows.append([kind, *(f"{sum(each) / number:.3f}" for each in zip(*outcomes, strict=True))])
    harness.print_table(["Typed", "First", "On the first page", "There, or under “Did you mean”"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home")
    parser.add_argument("--titles", type=int, default=100, help="how many are typed in each way")
    parser.add_argument("--misses", action="store_true", help="list those that were not found")
    options = parser.parse_args()
    found(options.home, options.titles, options.misses)


if __name__ == "__main__":
    main()
