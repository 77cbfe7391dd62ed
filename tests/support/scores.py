"""Pages whose score is plain to see: from 0 to 5, by how many of their words are careful ones."""

import random
from dataclasses import replace

from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page, as_html
from classificoogle.methods.registry import Choices
from classificoogle.workflows.fitting import fit_records

CAREFUL = "theorem proof lemma measure evidence method derive sample".split()
CHEAP = "winner prize click bargain casino jackpot coupon offer".split()
NEUTRAL = "today people place world story number water house group point night light".split()


def scored_text(score, seed):
    rng, careful = random.Random(seed), round(4 * score)
    words = rng.choices(CAREFUL, k=careful) + rng.choices(CHEAP, k=20 - careful)
    words += rng.choices(NEUTRAL, k=20)
    return " ".join(rng.sample(words, len(words)))


def scored_pages(count=60, seed=0, split=None):
    """Each is on a site of its own."""
    rng, pages = random.Random(seed), []
    for number in range(count):
        score, name = round(rng.uniform(0, 5), 2), f"page-{seed}-{number}"
        labels = Labels(site=f"{name}.example", split=split, score=score)
        pages.append(Page(as_html("Notes", scored_text(score, name)), id=name, labels=labels))
    return pages


def scored_model(name="quality", version="1"):
    model = fit_scored(scored_pages())
    model.info = replace(model.info, name=name, version=version)
    return model


def rescored(pages, change):
    return [replace(p, labels=p.labels._replace(score=change(p.score))) for p in pages]


def fit_scored(pages, method="linear", encoder=NO_ENCODER):
    return fit_records(Context(), pages, Choices(method, encoder=encoder), "quality")[0]
