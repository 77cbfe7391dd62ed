"""Small corpora whose right answers are plain to see."""

import random
from dataclasses import replace

from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.store import Corpus
from classificoogle.indexer.load import load_pages
from classificoogle.methods.registry import Choices
from classificoogle.workflows.training import plan_training, train

TOPICS = {
    "Robots": "robot servo gripper sensor actuator lidar chassis motor encoder joint".split(),
    "Baking": "flour oven dough yeast butter sugar crust whisk pastry loaf".split(),
    "Sailing": "mast keel harbour rudder anchor tide hull jib regatta mooring".split(),
}
_COMMON = "about page news home today people more read first best".split()


def topic_html(topic, number):
    rng = random.Random(f"{topic}{number}")
    title, body = rng.sample(TOPICS[topic], 2), rng.choices(TOPICS[topic] + _COMMON, k=30)
    return f"<title>{' '.join(title)}</title><p>{' '.join(body)}</p>"


def topic_pages(each=6):
    return [
        Page(
            html=topic_html(topic, number),
            url=f"https://{topic.lower()}{number}.example/",
            id=f"{topic}-{number}",
            origin=f"{topic}:{number}",
            labels=Labels(topic),
        )
        for topic in TOPICS
        for number in range(each)
    ]


def topic_of(page_id):
    return page_id.partition("-")[0]


def unlabelled(pages):
    return [replace(page, labels=Labels()) for page in pages]


def loaded(engine, pages, variants=(), name="pages"):
    """A corpus with these pages. It keeps few variants, since each index takes time to create."""
    corpus = Corpus.create(engine, name)
    corpus.configure(variants=list(variants))
    load_pages(corpus, pages)
    return corpus


def trained(corpus, method, name, **choices):
    """The model that `train --force` stores."""
    context = Context(connect=lambda: corpus.engine)
    training = plan_training(context, corpus.name, Choices(method, **choices), name)
    return context.model(str(train(context, training, True).info.reference))
