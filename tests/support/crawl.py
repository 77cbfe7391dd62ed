"""Unlabelled pages for a teacher, whose URLs tell a test the right answers."""

import random

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from tests.support.topics import WORDS

VOCABULARIES = WORDS | {"Other": "invoice ledger audit payroll tariff pension wage levy loan bond"}


def crawl_pages(count, topics=tuple(WORDS), start=0, labelled=False, split=None):
    pages = []
    for number in range(start, start + count):
        topic = topics[number % len(topics)]
        text = " ".join(random.Random(number).choices(VOCABULARIES[topic].split(), k=25))
        labels = Labels(topic if labelled else None, split=split)
        url = f"http://site{number}.example/?{list(VOCABULARIES).index(topic)}"
        pages.append(Page(text=text, url=url, labels=labels))
    return pages


def topic_of(asked):
    """None, for "none of these", if it is not in `WORDS`."""
    return [*WORDS, None][int(asked.url[-1])]
