"""A small simulated corpus: four subjects, whose taggers mostly agree."""

import random

import pytest

from tagging.suggest import Document, Suggester

SUBJECTS = [
    ("zombies", "horror", "Vera Lind"),
    ("robots", "sci-fi", "Omar Reyes"),
    ("pirates", "adventure", "Ada Moss"),
    ("boxers", "sports", "Ivo Brandt"),
]
FILLER = [
    f"{start}{end}" for start in ("bal", "cor", "dun", "fel", "gim", "hov") for end in "abcdefghijklmnop"
]


def simulated_documents(size):
    chance = random.Random(0)
    documents = []
    for number in range(size):
        subject, genre, actor = SUBJECTS[number % len(SUBJECTS)]
        filler = ", the ".join(chance.sample(FILLER, 6))
        text = f"This American film of 1984 is about {subject}, and stars {actor}. It has the {filler}."
        tags = {
            f"member{number % 7}": [subject, genre, actor, "American", "1984", "seen twice"],
            f"member{(number + 1) % 7}": [subject, genre, chance.choice(FILLER)],
            "collector": ["shelf b"],
        }
        documents.append(Document(text, tags))
    return documents


@pytest.fixture(scope="session")
def documents():
    return simulated_documents(48)


@pytest.fixture(scope="session")
def suggester(documents):
    return Suggester.train(documents)


@pytest.fixture
def corpus_folder(tmp_path, documents):
    folder = tmp_path / "corpus"
    (folder / "documents").mkdir(parents=True)
    for number, document in enumerate(documents[:20]):
        (folder / "documents" / f"{number}.txt").write_text(document.text)
        for tagger, tags in document.tags.items():
            (folder / "taggers" / tagger).mkdir(parents=True, exist_ok=True)
            (folder / "taggers" / tagger / f"{number}.tags").write_text("\n".join(tags))
    return folder


@pytest.fixture
def write_dump(tmp_path):
    def write(articles, redirects=None):
        pages = [(title, 0, "", text) for title, text in articles.items()]
        pages += [(title, 0, f'<redirect title="{to}" />', "") for title, to in (redirects or {}).items()]
        pages.append(("Talk:Cat", 1, "", "[[Cat]] is not linked from talk pages."))
        body = "".join(
            f"<page><title>{title}</title><ns>{space}</ns><id>{number}</id>{redirect}"
            f"<revision><id>{number}</id><text>{text}</text></revision></page>"
            for number, (title, space, redirect, text) in enumerate(pages, 1)
        )
        spaces = '<namespace key="0" /><namespace key="14">Category</namespace>'
        path = tmp_path / "dump.xml"
        path.write_text(
            f"<mediawiki><siteinfo><namespaces>{spaces}</namespaces></siteinfo>{body}</mediawiki>"
        )
        return path

    return write
