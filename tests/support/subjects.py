"""Short English texts on plain subjects, for what an encoder knows. They are model-written."""

import random

import classificoogle

# No word is the name of its subject.
SUBJECTS = {
    "Astronomy": "telescope galaxy comet orbit nebula planet eclipse asteroid constellation meteor "
    "lunar solar observatory stellar cosmic jupiter saturn supernova satellite universe",
    "Baking": "flour oven dough yeast butter sugar crust pastry loaf cake "
    "bread cookies pie cinnamon vanilla chocolate biscuit dessert recipe cream",
    "Football": "striker goalkeeper penalty referee midfielder league defender stadium goal fifa "
    "soccer coach tournament championship squad winger halftime scoring playoffs uefa",
    "Medicine": "doctor surgery vaccine patient diagnosis infection nurse therapy clinic symptoms "
    "hospital cancer diabetes physician disease medication fever surgeon cardiac illness",
    "Music": "violin chord melody piano choir rhythm sonata flute guitar orchestra "
    "song drummer concerto singer album jazz trumpet symphony cello opera",
    "Sailing": "boat mast harbour anchor keel tide rudder hull yacht crew "
    "sailor voyage vessel ship dock naval maritime coastal nautical marina",
}
THREE = ("Astronomy", "Baking", "Sailing")
_SENTENCES = (
    "We talked about the {} and the {}.",
    "Here is more on the {}, with a word on the {}.",
    "After the {} came the {}.",
    "People often ask about {} and {}.",
    "This week it was {}, and next week {}.",
    "Some like the {} better than the {}.",
)


def text_on(*subjects, seed=0, words=slice(None)):
    """Three sentences for each subject, from that part of its words."""
    rng, sentences = random.Random(f"{subjects} {seed}"), []
    for subject in subjects:
        chosen = iter(rng.sample(SUBJECTS[subject].split()[words], 6))
        sentences += [each.format(next(chosen), next(chosen)) for each in rng.sample(_SENTENCES, 3)]
    return " ".join(sentences)


def texts_on(subjects, each, start=0, words=slice(None)):
    """The subject of each text. Those from 1,000 on are for testing."""
    numbers = range(start, start + each)
    return {text_on(name, seed=n, words=words): name for name in subjects for n in numbers}


def new_texts(subjects=THREE, words=slice(None)):
    return texts_on(subjects, 12, 1000, words)


def fit_texts(labelled=(), unlabelled=(), method="linear", **options):
    """`labelled` has the label of each text."""
    labelled = dict(labelled)
    labels = [*labelled.values(), *[None] * len(unlabelled)]
    return classificoogle.fit([*labelled, *unlabelled], labels, method=method, **options)


def share_right(model, labelled, answer="category"):
    results = model.classify_many(list(labelled), workers=1)
    pairs = zip(results, labelled.values(), strict=True)
    return sum(getattr(result, answer) == label for result, label in pairs) / len(labelled)


def share_uncertain(model, texts):
    return sum(each.uncertain for each in model.classify_many(list(texts), workers=1)) / len(texts)
