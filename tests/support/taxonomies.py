"""Small corpora with several categories a page, or with levels."""

import random
from dataclasses import replace

from tests.support.topics import WORDS

TREE = {
    "Sports > Hockey": "puck rink goalie skate stick penalty league team coach season match",
    "Sports > Golf": "putter bunker birdie fairway caddie tee league team coach season match",
    "Food > Soup": "broth ladle simmer stock onion lentil kitchen recipe dinner taste cook",
    "Food > Cake": "icing sponge sugar oven cream whisk kitchen recipe dinner taste cook",
}
IDS = {"Sports": "S", "Sports > Hockey": "007", "Sports > Golf": "1.10", "Food > Soup": "9"}
ANY_SPORT = "league team coach season match " * 4


def text_of(*vocabularies, seed=0, words=40):
    return " ".join(random.Random(seed).choices(" ".join(vocabularies).split(), k=words))


def record(number, category, *vocabularies):
    return {"id": f"p{number}", "category": category, "text": text_of(*vocabularies, seed=number)}


def mixed_records(count=90, start=0, words=WORDS):
    """Every third page is on two subjects."""
    records = []
    for number in range(start, start + count):
        names = random.Random(-number).sample(sorted(words), 1 if number % 3 else 2)
        records.append(record(number, sorted(names), *map(words.get, names)))
    return records


def tree_records(each=12, start=0):
    names = list(TREE) * each
    return [record(number, name, TREE[name]) for number, name in enumerate(names, start)]


def columns(records):
    return [each["text"] for each in records], [each["category"] for each in records]


def with_ids(model):
    """A model of the tree, with an id for all but cakes."""
    return type(model)(replace(model.info, ids=IDS), model.parts)
