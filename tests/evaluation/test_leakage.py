"""Near copies and the pages of one site must not make a model look better than it is."""

import json
import random
import string

import pytest

import classificoogle
from tests.support.corpora import records, write_jsonl

LATIN, HAN = string.ascii_lowercase, [chr(code) for code in range(0x4E00, 0x5600)]


def word(rng, letters=LATIN):
    return "".join(rng.choices(letters, k=rng.randint(4, 7) if letters is LATIN else 2))


def noise(count, length=12, seed=0, letters=LATIN):
    """Texts whose labels cannot be learned: the true accuracy is a third."""
    rng, space = random.Random(seed), " " if letters is LATIN else ""
    vocabulary = [word(rng, letters) for _ in range(400)]
    return [(space.join(rng.sample(vocabulary, length)), "ABC"[n % 3]) for n in range(count)]


def thrice(texts, letters=LATIN):
    rng = random.Random(1)
    return [
        (" ".join([text, *(word(rng, letters) for _ in range(rng.randint(1, 2)))]), label)
        for text, label in texts
        for _ in range(3)
    ]


def fit(texts, urls=None, **options):
    return classificoogle.fit(*map(list, zip(*texts, strict=True)), urls, **options)


def as_records(texts, **more):
    return [{"text": text, "category": label, **more} for text, label in texts]


@pytest.mark.parametrize(
    ("method", "length", "letters"),
    [
        ("linear", 7, LATIN),
        ("linear", 40, LATIN),
        ("linear", 10, HAN),
        ("centroid", 40, LATIN),
    ],
    ids=["short", "longer", "chinese", "centroid"],
)
def test_near_copies_do_not_raise_the_estimate(method, length, letters):
    model = fit(thrice(noise(60, length, letters=letters), letters), method=method)
    assert model.info.evaluation["accuracy"] < 0.55


@pytest.mark.parametrize(
    "site", [lambda n: "one", lambda n: f"s{n % 3}", lambda n: f"s{n}", lambda n: f"s{n // 3 % 3}"]
)
def test_near_copies_stay_together_whatever_their_sites(site):
    urls = [f"https://{site(n)}.example/{n}" for n in range(180)]
    assert fit(thrice(noise(60)), urls).info.evaluation["accuracy"] < 0.55


def test_near_copies_do_not_make_new_pages_uncertain():
    rng = random.Random(0)
    words = {label: [word(rng) for _ in range(40)] for label in "ABC"}
    texts = [
        (" ".join([*rng.sample(words[label], 5), *(word(rng) for _ in range(7))]), label)
        for label in "ABC" * 50
    ]
    model = fit(thrice(texts[:60]))
    assert sum(model.classify(text=text).uncertain for text, _ in texts[60:]) < 0.25 * 90


def test_a_category_of_one_text_is_not_measured():
    model = fit([*noise(30), *thrice([("parked domain for sale, enquire within", "Parked")])])
    assert sorted(model.info.evaluation["categories"]) == ["A", "B", "C"]
    assert any("not measured for 'Parked'" in note for note in model.notes)


@pytest.mark.parametrize("length", [6, 30, 300])
@pytest.mark.parametrize("marked", [{}, {"split": "test"}], ids=["unmarked", "marked"])
def test_a_test_leaves_out_near_copies_of_training_pages(cli, tmp_path, length, marked):
    texts = noise(42, length)
    fit(texts[:30]).save(model := tmp_path / "a.model")
    edits = [lambda t: f"{t} today", lambda t: f"Re: {t}", lambda t: t.replace(" ", " and ", 1)]
    copies = [(edits[n % 3](text), label) for n, (text, label) in enumerate(texts[:30])]

    mixed = write_jsonl(tmp_path / "mixed.jsonl", as_records(copies + texts[30:], **marked))
    found = json.loads(cli("test", model, "--on", mixed, "--json").stdout)

    assert (found["pages"], found["trained_on"]) == (12, 30)


def test_near_copies_alone_make_no_test(cli, tmp_path):
    fit(texts := noise(30)).save(model := tmp_path / "a.model")
    copies = as_records((f"{text} today", label) for text, label in texts)
    done = cli("test", model, "--on", write_jsonl(tmp_path / "copies.jsonl", copies), check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "(no_pages): No page is left to test on: 30 are training pages" in done.stderr


def evaluated(cli, tmp_path, rows):
    cli("load", "pages", write_jsonl(tmp_path / "pages.jsonl", rows), "--variants", "none")
    return json.loads(cli("evaluate", "pages", "--method", "linear", "--json").stdout)


def test_a_drawn_split_and_training_keep_near_copies_on_one_side(engine, cli, tmp_path):
    assert evaluated(cli, tmp_path, as_records(thrice(noise(90))))["accuracy"] < 0.65
    said = cli("train", "pages").stderr
    assert float(said.partition("held-out folds of those pages: ")[2][:5]) < 0.55


def test_a_given_split_tests_no_near_copy(engine, cli, tmp_path):
    texts = noise(42)
    marked = as_records([*thrice(texts[:5]), *texts[30:]], split="test")
    assert evaluated(cli, tmp_path, as_records(texts[:30]) + marked)["pages"] == 12


def site_pages(tell):
    """Each of six sites has words of its own for a category, which are of no use on another."""
    rng = random.Random(0)
    for site in range(6):
        menu = [word(rng) for _ in range(12)]
        for label in "ABC":
            words = [word(rng) for _ in range(12)]
            for _ in range(4):
                text = " ".join([*rng.sample(words, 8), *(word(rng) for _ in range(25))])
                yield tell(f"https://site{site}.example/{word(rng)}", menu, text), label


WAYS_TO_TELL = {
    "canonical": lambda url, menu, text: f'<link rel="canonical" href="{url}"><p>{text}',
    "og:url": lambda url, menu, text: f'<meta property="og:url" content="{url}"><p>{text}',
    "menu": lambda url, menu, text: "".join(f'<a href="/{w}">{w}</a> ' for w in menu) + text,
    "plain text": lambda url, menu, text: "\n\n".join([*menu, text]),
}


@pytest.mark.parametrize("way", WAYS_TO_TELL)
def test_pages_without_urls_are_held_out_by_the_site_that_they_tell_of(way):
    info = fit(list(site_pages(WAYS_TO_TELL[way]))).info
    assert (info.sites, info.evaluation["accuracy"] < 0.55) == (6, True)


def test_pages_that_tell_no_site_give_a_figure_for_their_own_sources():
    assert any("may be lower on new sites" in n for n in fit(noise(30)).notes)


def test_a_few_news_pages_without_urls_do_not_promise_too_much():
    training, test = records("news", "train"), records("news", "test")
    random.Random(0).shuffle(training)
    by_category = {r["category"]: [] for r in training}
    for record in training:
        by_category[record["category"]].append((record["html"], record["category"]))
    model = fit([page for pages in by_category.values() for page in pages[:8]])

    right = [model.classify(r["html"]).category == r["category"] for r in test]

    assert model.info.evaluation["interval"][0] < sum(right) / len(right)
    assert any("from 2 sites" in note for note in model.notes)
