"""Small corpora whose right answers are plain to see."""

import random
from concurrent.futures import ThreadPoolExecutor

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, as_html
from tests.support.pages import loaded, trained

WORDS = {
    "Cooking": "soup onion garlic simmer pepper oven butter flour recipe saucepan",
    "Sailing": "boat mast harbour anchor keel tide rudder wind deck jib",
    "Music": "violin chord melody tempo piano choir rhythm sonata flute octave",
}


def topic_page(title, words, category=None, **fields):
    """A page of `words` in an order of its own, so that it is no other page's duplicate."""
    text = " ".join(random.Random(title).choices(words.split(), k=30))
    return Page(as_html(title, f"notes {text}"), id=title, labels=Labels(category), **fields)


def topic_pages(each=6, words=WORDS):
    return [
        topic_page(f"{text.split()[0]} {number}", text, category)
        for category, text in words.items()
        for number in range(each)
    ]


def stock(engine, name, pages, *methods):
    """Load a corpus, and train its model with each of `methods` in turn."""

    def work():
        corpus = loaded(engine, pages, name=name)
        for method in methods:
            trained(corpus, method, name)

    # Loading runs an event loop, and in browser tests Playwright has one in this thread.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
