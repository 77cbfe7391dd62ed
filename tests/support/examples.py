"""Generated training pages for `linear` and `semantic`, which need no engine."""

import random

from tests.support.datasets import WORDS_ALONE, fit_pages, labelled_page

VOCABULARIES = {
    "Cooking": "soup onion garlic simmer pepper oven butter flour recipe saucepan",
    "Music": "violin chord melody tempo piano choir rhythm sonata flute octave",
    "Sailing": "boat mast harbour anchor keel tide rudder wind deck jib",
}
COMMON = "the a of and with this that our new good people today first more"


def sentence(words, seed, length=24, joiner=" "):
    return joiner.join(random.Random(seed).choices(words.split(), k=length))


def example(label, number, html=None, *, text=None, url=None, site=None):
    key = f"{label}-{number}"
    return labelled_page(key, label, site or key, url, html, text)


def topic_examples(each=8, vocabularies=VOCABULARIES):
    examples = []
    for label, words in vocabularies.items():
        for number in range(each):
            title = sentence(words, f"title {label} {number}", 2)
            body = sentence(f"{words} {COMMON}", f"{label} {number}", 40)
            examples.append(example(label, number, f"<title>{title}</title><p>{body}</p>"))
    return examples


def fit(examples):
    return fit_pages(examples, WORDS_ALONE)
