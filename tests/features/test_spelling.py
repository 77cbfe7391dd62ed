"""Ways to spell one word give the same features, from version 2 on."""

import hashlib
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle import fit
from classificoogle.features.blocks.spelling import without_case, without_variants
from classificoogle.features.blocks.structure import structure_of
from classificoogle.features.versions import BLOCK_RULES
from classificoogle.reading.reader import read_page

ALEF, TATWEEL, FATHA, NON_JOINER, STRESS = "\u0627", "\u0640", "\u064e", "\u200c", "\u0301"
VARIANTS = {
    "vowel marks": ("خبز", "خُبْزٌ"),
    "tatweel": ("جميل", f"جم{TATWEEL * 3}يل"),
    "alef": (f"{ALEF}رز {ALEF}سم {ALEF}خر {ALEF}بن", "أرز إسم آخر ٱبن"),
    "yeh": ("بازي علي", "بازی على"),
    "kaf": ("كتاب", "کتاب"),
    "teh marbuta and heh": ("مدرسه خانه", "مدرسة خانۀ"),
    "non-joiner": ("میخواهم", f"می{NON_JOINER}خواهم"),
    "digits": ("2025 2025 2025", "٢٠٢٥ ۲۰۲۵ ๒๐๒๕"),
    "Hebrew points": ("שלום", "שָׁלוֹם"),
    "dotless i": ("fırın", "FIRIN"),
    "dotted i": ("istanbul istanbul", f"İSTANBUL {'İ'.lower()}stanbul"),
    "yo and stress": ("елка замок", f"Ёлка за{STRESS}мок"),
    "apostrophe": ("м'яч", "м\u02bcяч"),
}


def page_of(text):
    return structure_of(read_page(f"<title>{text}</title><p>{text}"))


def counts(extractor):
    return dict(zip(*(each.tolist() for each in extractor.features()), strict=True))


def features(text, version=2):
    return counts(BLOCK_RULES[version](page_of(text)))


@pytest.mark.parametrize(("one", "other"), VARIANTS.values(), ids=VARIANTS)
def test_variants_are_one_word_and_stay_two_for_a_stored_model(one, other):
    assert features(one) == features(other)
    assert features(one, 1) != features(other, 1)


@pytest.mark.parametrize(("one", "other"), [("мой", "мои"), ("कल", "काल"), ("かき", "がき")])
def test_a_mark_that_makes_another_letter_counts(one, other):
    assert features(one) != features(other)


def test_a_word_goes_on_across_a_mark_in_its_own_tag():
    tokens = BLOCK_RULES[2](structure_of(read_page(f"<p>خ<b>{FATHA}</b>بز خبز"))).tokens()
    assert tokens.hashes[-1] == tokens.hashes[-2]
    assert tokens.span(tokens.starts[-2], tokens.ends[-2], tokens.ends[-2]) == f"خ{FATHA}بز"


@settings(derandomize=True, deadline=None)
@given(st.text("ab1 ,خبז机器กข", max_size=40), st.integers(1, 12), st.randoms())
def test_ignored_characters_change_nothing_wherever_they_stand(text, repeats, rng):
    plain = " ".join(f"x{text * repeats}".split())
    marks = ["", "", FATHA, TATWEEL * 2, NON_JOINER]
    assert features("".join(each + rng.choice(marks) for each in plain)) == features(plain)


@settings(derandomize=True, deadline=None)
@given(st.text(string.printable + "éÉñüßﬁ£€’“—…©½\u200b"))
def test_english_has_the_same_features_in_both_versions(text):
    assert features(f"a {text}", 1) == features(f"a {text}", 2)


def test_one_version_leaves_the_features_of_the_other_alone():
    expected = features("خُبْزٌ", 1)
    held = BLOCK_RULES[1](page_of("خُبْزٌ"))
    assert features("خُبْزٌ") != expected == counts(held)


@pytest.mark.parametrize(
    ("spelling", "digest"), [(without_case, "d33733f9e6c4"), (without_variants, "e06b1c47e56b")]
)
def test_a_spelling_never_changes(spelling, digest):
    """Stored models rely on it, also on the rules that it shares with search."""
    spelled = [spelling(chr(code)) for code in (*range(0x3400), *range(0xFB00, 0x10000))]
    assert hashlib.sha256(ascii(spelled).encode()).hexdigest()[:12] == digest


def test_a_model_answers_alike_for_variants():
    words = {"Games": "بازی", "Bread": "خبز", "Rice": "أرز", "Ovens": "fırın"}
    labels = [*words] * 6
    texts = [f"{words[label]} {words[label]} n{n}" for n, label in enumerate(labels)]
    model = fit(texts, labels, method="linear")
    for (label, word), variant in zip(words.items(), ["بازي", "خَبز", "ارز", "FIRIN"], strict=True):
        assert model.classify(text=variant) == model.classify(text=word)
        assert model.classify(text=variant).category == label
