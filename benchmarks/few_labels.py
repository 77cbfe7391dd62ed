"""Few labels or none: python -m benchmarks.few_labels [PART...] [--on CORPUS...]

Each model comes from `classificoogle.fit`, and is scored on every test page. With --develop, a
fifth of the training pages stand in for the test pages, which are then not read: use that to
choose anything. "8" is eight random labels a category, as a mean of the draws.

`starts`    8 and names, each without and with the other training pages unlabelled
`lopsided`  a list with 90% of its pages in three categories, scored on that list
`general`   the built-in topics, with no pages
`iab`       the first tier of the IAB Content Taxonomy, on `webtopics`
`unrelated` three random names, and how many pages of the other categories are flagged
`one`       ten examples of one category, and unlabelled pages
`all_labels` `linear` with all labels, with and without an encoder
`cascade`   `semantic` with all labels, with and without its fast part

The mappings from a corpus's categories to topics and tiers are model-made, from the names alone.
"""

import argparse
import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from time import perf_counter
from typing import Any

from benchmarks.support.console import argument_parser
from benchmarks.support.corpora import Record, page_of, train_and_test
from classificoogle import Model, Result, fit
from classificoogle.domain.levels import at_level
from classificoogle.indexer.sources.definitions import read_category_list
from classificoogle.methods.file import Parts
from classificoogle.methods.general_topics import general_topics
from classificoogle.methods.model import Options
from classificoogle.methods.semantic.model import FAST, SemanticModel
from tests.support.corpora import shared_path

# All parts but `iab`, which needs the real `webtopics`.
TINY = ["starts lopsided general unrelated one all_labels cascade --on sib-eng --draws 1"]
CORPORA = ("webtopics", "odp-computers", "sib-eng", "news")
LABELS, EXAMPLES = 8, 10

_COMPUTERS = ["Computers and technology"]
_FUN = ["Arts and design", "Books and literature", "Film and television", "Games", "Music"]
TOPICS = {
    "computers": _COMPUTERS,
    "entertainment": _FUN,
    "geography": ["Nature and environment"],
    "health": ["Health and medicine"],
    "politics": ["Politics and government"],
    "science and technology": ["Science", *_COMPUTERS],
    "sports": ["Sports"],
    "technology": _COMPUTERS,
    "travel": ["Travel"],
    "art & design": ["Arts and design"],
    "crime & law": ["Crime and law"],
    "education & jobs": ["Education", "Jobs and careers"],
    "fashion & beauty": ["Fashion and beauty"],
    "finance & business": ["Finance", "Business and industry", "Real estate"],
    "food & dining": ["Food and drink"],
    "games": ["Games", "Gambling"],
    "hardware": _COMPUTERS,
    "history": ["History"],
    "home & hobbies": ["Home and garden", "Hobbies and crafts", "Pets"],
    "industrial": ["Business and industry"],
    "literature": ["Books and literature"],
    "religion": ["Religion"],
    "science & technology": ["Science", "Nature and environment"],
    "social life": ["Family and relationships"],
    "software": _COMPUTERS,
    "software development": _COMPUTERS,
    "sports & fitness": ["Sports", "Health and medicine"],
    "transportation": ["Cars and vehicles"],
}
TIERS = {
    "Crime & Law": ["Crime", "Law"],
    "Education & Jobs": ["Education", "Careers"],
    "Fashion & Beauty": ["Style & Fashion"],
    "Finance & Business": ["Business and Finance", "Personal Finance"],
    "Food & Dining": ["Food & Drink"],
    "Games": ["Video Gaming"],
    "Hardware": ["Technology & Computing"],
    "Health": ["Medical Health", "Healthy Living"],
    "Literature": ["Books and Literature"],
    "Politics": ["Politics"],
    "Religion": ["Religion & Spirituality"],
    "Software": ["Technology & Computing"],
    "Software Development": ["Technology & Computing"],
    "Sports & Fitness": ["Sports", "Healthy Living"],
    "Transportation": ["Automotive"],
    "Travel": ["Travel", "Attractions"],
}


def fitted(labelled: Sequence[Record], unlabelled: Sequence[Record] = (), **options: Any) -> Model:
    pages = [*labelled, *unlabelled]
    labels = [page["category"] for page in labelled] + [None] * len(unlabelled)
    html, urls, sites = ([page.get(key) for page in pages] for key in ("html", "url", "site"))
    with warnings.catch_warnings(action="ignore"):
        return fit(html, labels, urls, sites=sites, progress=False, **options)


def answers(model: Model, pages: Sequence[Record]) -> list[Result]:
    found = model.with_cache().classify_pages(list(map(page_of, pages)), Options(top=1))
    failed = Result("", 0.0, True, [], None, None, None, model.info.reference)
    return [each if isinstance(each, Result) else failed for each in found]


def scored(model: Model, pages: Sequence[Record]) -> tuple[float, float, float]:
    """Accuracy, mean confidence, and the share that is flagged."""
    found = answers(model, pages)
    right = fmean(
        each.category == page["category"] for each, page in zip(found, pages, strict=True)
    )
    return right, fmean(each.confidence for each in found), fmean(each.uncertain for each in found)


def summary(runs: Sequence[Sequence[float]]) -> str:
    accuracy, confidence, flagged = map(fmean, zip(*runs, strict=True))
    return f"{accuracy:.3f} (confidence {confidence:.2f}, flagged {flagged:.0%})"


def split(name: str, options: argparse.Namespace) -> tuple[list[Record], list[Record]]:
    training, test = (
        random.Random(0).sample(pages, min(len(pages), options.pages or len(pages)))
        for pages in train_and_test(name, options.develop)
    )
    return training, test


def names_in(pages: Sequence[Record]) -> list[str]:
    return sorted({page["category"] for page in pages})


def drawn(pages: list[Record], seed: int, each: int = LABELS) -> tuple[list[Record], list[Record]]:
    """So many pages of each category, and the rest."""
    taken: Counter[str] = Counter()
    parts: tuple[list[Record], list[Record]] = [], []
    for page in random.Random(seed).sample(pages, len(pages)):
        taken[page["category"]] += 1
        parts[taken[page["category"]] > each].append(page)
    return parts


def starts(options: argparse.Namespace) -> Iterator[str]:
    means = defaultdict(list)
    for name in options.on or CORPORA:
        (training, test), runs = split(name, options), defaultdict(list)
        for seed in range(options.draws):
            few, rest = drawn(training, seed)
            runs["8, no method named"].append(scored(fitted(few), test))
            runs["8, linear"].append(scored(fitted(few, method="linear"), test))
            runs["8 and unlabelled, linear"].append(
                scored(fitted(few, rest, method="linear"), test)
            )
        names = names_in(training)
        runs["names, no method named"].append(scored(fitted([], categories=names), test))
        model = fitted([], training, method="linear", categories=names)
        runs["names and unlabelled, linear"].append(scored(model, test))
        for given, found in runs.items():
            means[given] += found if found[1:] else found * options.draws
            yield f"{name}, {given}: {summary(found)}"
    yield from (f"Mean, {given}: {summary(found)}" for given, found in means.items())


def lopsided(options: argparse.Namespace) -> Iterator[str]:
    for name in options.on or CORPORA[:3]:
        (training, test), runs = split(name, options), defaultdict(list)
        for seed in range(options.draws):
            few, rest = drawn(training, seed)
            common = random.Random(seed).sample(names := names_in(training), 3)
            listed = [page for page in rest + test if page["category"] in common]
            listed += [page for page in rest if page["category"] not in common][: len(listed) // 9]
            for pool, how in ([], "alone"), (listed, "and the list"):
                runs[f"names {how}"].append(scored(fitted([], pool, categories=names), listed))
                runs[f"8 {how}"].append(scored(fitted(few, pool), listed))
        yield from (f"{name}, lopsided, {how}: {summary(runs[how])}" for how in sorted(runs))


def general(options: argparse.Namespace) -> Iterator[str]:
    model = fitted([], categories=general_topics())
    for name in options.on or ("odp-tree", "news", "sib-eng", "webtopics"):
        test = split(name, options)[1]
        tops = [at_level(page["category"], 1).lower() for page in test]
        found = list(zip(answers(model, test), tops, strict=True))
        right = [(each.category in TOPICS[top], each.uncertain) for each, top in found]
        adult = [each.category == "Adult" for each, top in found if top == "health"]
        yield (
            f"{name}, general topics: {fmean(hit for hit, _ in right):.3f}, flagged "
            f"{fmean(flag for _, flag in right):.0%}, of the rest "
            f"{fmean(hit for hit, flag in right if not flag):.3f}; Adult for {sum(adult)} of "
            f"{len(adult)} health pages"
        )


def iab(options: argparse.Namespace) -> Iterator[str]:
    names = read_category_list(shared_path("formats/taxonomies/iab-content-3.1.tsv")).descriptions
    test = [page for page in split("webtopics", options)[1] if page["category"] in TIERS]
    for pool, how in ([], "names alone"), (test, "after learning from those pages"):
        start, model = perf_counter(), fitted([], pool, categories=names)
        seconds, found = perf_counter() - start, answers(model, test)
        right = [
            at_level(each.category, 1) in TIERS[page["category"]]
            for each, page in zip(found, test, strict=True)
        ]
        sure = [hit for hit, each in zip(right, found, strict=True) if each.reliable_category]
        yield (
            f"IAB, {how}: first tier {fmean(right):.3f} of {len(test):,} pages; reliable for "
            f"{len(sure) / len(test):.1%}, and right for {fmean(sure):.3f} of those; below the "
            f"first tier for {fmean('>' in each.category for each in found):.0%}; {seconds:.0f} s"
        )


def unrelated(options: argparse.Namespace) -> Iterator[str]:
    for name in options.on or ("webtopics", "sib-eng"):
        (training, test), runs = split(name, options), defaultdict(list)
        for seed in range(2 * options.draws):
            every = names_in(training)
            names = random.Random(seed).sample(every, min(3, len(every) - 1))
            own = [page for page in test if page["category"] in names]
            others = [page for page in test if page["category"] not in names]
            for pool, how in ([], "alone"), (test, "and the list"):
                model = fitted([], pool, categories=names)
                runs[how].append((scored(model, others)[2], scored(model, own)[2]))
        for how, found in runs.items():
            others_flagged, own_flagged = map(fmean, zip(*found, strict=True))
            yield (
                f"{name}, three names {how}: flagged {others_flagged:.1%} of other pages, and "
                f"{own_flagged:.1%} of their own"
            )


def one(options: argparse.Namespace) -> Iterator[str]:
    for name in options.on or CORPORA:
        (training, test), runs = split(name, options), []
        for seed in range(options.draws):
            category = random.Random(seed).choice(names_in(training))
            examples = [page for page in training if page["category"] == category][:EXAMPLES]
            model = fitted(examples, [page for page in training if page not in examples])
            pairs = Counter(
                (each.category == category, page["category"] == category)
                for each, page in zip(answers(model, test), test, strict=True)
            )
            hits = pairs[True, True]
            runs.append(
                [hits / max(hits + pairs[miss], 1) for miss in ((True, False), (False, True))]
            )
        precision, recall = map(fmean, zip(*runs, strict=True))
        yield f"{name}, one category: precision {precision:.3f}, recall {recall:.3f}"


def all_labels(options: argparse.Namespace) -> Iterator[str]:
    for name in options.on or (*CORPORA, "webkb4", "wcxb", "webformats", "odp-tree"):
        (training, test), found = split(name, options), []
        for encoder in (None, "none"):
            start, model = perf_counter(), fitted(training, method="linear", encoder=encoder)
            found.append(f"{summary([scored(model, test)])}, {perf_counter() - start:.0f} s")
        yield f"{name}, all labels: {found[0]}; on words alone {found[1]}"


def cascade(options: argparse.Namespace) -> Iterator[str]:
    for name in options.on or CORPORA:
        training, test = split(name, options)
        model = fitted(training, method="semantic")
        state = {key: value for key, value in model.parts.state.items() if key != FAST}
        whole, runs = SemanticModel(model.info, Parts(state, model.parts.arrays)), []
        for each in (whole, model):
            start = perf_counter()
            found = [each.classify(page["html"], page.get("url")).category for page in test]
            right = fmean(map(str.__eq__, found, (page["category"] for page in test)))
            runs.append((right, perf_counter() - start))
        (before, slow), (after, quick) = runs
        yield f"{name}, cascade: {after:.3f} against {before:.3f}, {slow / quick:.1f} times as fast"


def main() -> None:
    parser = argument_parser(
        __doc__, starts, lopsided, general, iab, unrelated, one, all_labels, cascade
    )
    parser.add_argument("--on", nargs="+", metavar="CORPUS")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--pages", type=int, help="use only so many training and test pages")
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        for line in part(options):
            print(line, flush=True)


if __name__ == "__main__":
    main()
