import random

from classificoogle.reading.duplicates.fingerprint import Repeat, find_repeats, fingerprint


def words(seed, count=600):
    rng = random.Random(seed)
    return [f"w{rng.randrange(5000)}" for _ in range(count)]


def repeats(*texts, labels=None):
    return find_repeats([fingerprint(" ".join(t)) for t in texts], labels or ["a"] * len(texts))


def test_case_and_spacing_make_no_new_page():
    found = repeats(["One", "two"], ["other"], ["one ", "\nTWO"], labels="abc")
    assert found == {2: Repeat(0, exact=True)}


def test_a_changed_date_makes_a_near_duplicate():
    for seed in range(20):
        text = words(seed)
        assert repeats(words("other"), text, [*text, "updated", "today"]) == {
            2: Repeat(1, exact=False)
        }


def test_pages_that_share_a_large_template_are_not_duplicates():
    template = words("menu", 700)
    assert repeats(*([*template, *words(n, 150)] for n in range(200))) == {}


def test_near_duplicates_with_different_labels_are_both_kept():
    assert repeats(words(1), [*words(1), "more"], labels="ab") == {}


def test_short_texts_must_be_equal():
    assert repeats(words(1, 40), [*words(1, 40), "more"]) == {}
