"""Grouping pages that have no labels. This needs no engine."""

import random
import subprocess
import sys
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.exploration.groups import find_groups
from classificoogle.exploration.subjects import NO_ENCODER, read_subjects
from classificoogle.methods.semantic import Semantic
from classificoogle.reading.cleaning import check_category, clean
from tests.support.encoders import code_of
from tests.support.pages import TOPICS, topic_pages

SITES = {
    "Gazette": "council parish vicar festival mayor lottery obituary weather",
    "Courier": "parcel customs invoice courier tariff freight pallet depot",
    "Herald": "opera ballet gallery sculptor premiere sonnet matinee curator",
}
SCRIPTS = {
    "Russian": ("суп лук чеснок масло мука перец", "лодка мачта якорь парус ветер палуба"),
    "Chinese": ("面粉 烤箱 黄油 大蒜 胡椒 食谱", "帆船 桅杆 港口 潮汐 甲板 海风"),
    "Thai": ("แป้ง เตาอบ กระเทียม พริกไทย สูตร", "เรือใบ เสากระโดง ท่าเรือ สมอ ดาดฟ้า"),
}


def grouped(pages, count, encoder=NO_ENCODER):
    subjects = read_subjects([clean(page)[0] for page in pages], silent, encoder)
    return find_groups(subjects, count, silent)


def subjects_in(groups):
    return sorted(sorted({page.id.partition("-")[0] for page in each.pages}) for each in groups)


def article(topic, site, number):
    """Most of its words, and the end of its title, are its site's."""
    rng = random.Random(f"{topic}{site}{number}")
    title, text = " ".join(rng.sample(TOPICS[topic], 2)), " ".join(rng.choices(TOPICS[topic], k=12))
    template = "".join(f"<p>The {word} desk: {SITES[site]}.</p>" for word in SITES[site].split())
    html = f"<title>{title} | {site} {SITES[site]}</title>{template}<p>{text}</p>"
    return Page(html, url=f"https://{site}.example/{topic}{number}", id=f"{topic}-{site}{number}")


@pytest.fixture(params=["words", "encoder"])
def encoder(request, monkeypatch):
    if request.param == "words":
        return NO_ENCODER
    monkeypatch.delenv("CLASSIFICOOGLE_ENCODER")
    if not read_subjects([clean(page)[0] for page in topic_pages(1)], silent).encoder:
        pytest.skip("needs the semantic extra and the default encoder")
    return None


def test_groups_are_subjects_and_not_sites(encoder):
    pages = [article(topic, site, n) for topic in TOPICS for site in SITES for n in range(6)]
    groups = grouped(pages, 3, encoder)
    assert subjects_in(groups) == [["Baking"], ["Robots"], ["Sailing"]]
    for name, terms, members in groups:
        assert set(terms) <= set(TOPICS[members[0].id.partition("-")[0]])
        assert name == f"{terms[0].capitalize()} & {terms[1].capitalize()}"


def test_a_site_on_one_subject_keeps_it(encoder):
    pages = [article(t, site, n) for t, site in zip(TOPICS, SITES, strict=True) for n in range(9)]
    groups = grouped(pages + topic_pages(4), 3, encoder)
    assert subjects_in(groups) == [["Baking"], ["Robots"], ["Sailing"]]


def test_the_number_of_groups_is_found_and_the_order_of_pages_does_not_matter():
    pages = topic_pages(15)
    groups = grouped(pages, None)
    assert subjects_in(groups) == [["Baking"], ["Robots"], ["Sailing"]]
    assert grouped(pages[::-1], None) == groups


@pytest.mark.parametrize("different", [1, 2])
def test_rounding_never_parts_the_copies_of_a_page(different, encoder):
    texts = ["flour and an oven", "a mast and its sail"][:different]
    for copies in range(4, 14):
        pages = [Page(text=text, id=f"{text}{n}") for text in texts for n in range(copies)]
        assert [len(each.pages) for each in grouped(pages, 4, encoder)] == [copies] * different


ALIKE = {
    "a number": [f"flour and an oven {n}" for n in range(14)],
    "a word of its own": [f"Bake bread with flour in a hot oven. Code ab{n}" for n in range(14)],
    "the order": [" ".join(words) for words in permutations(["flour", "oven", "yeast", "butter"])],
    "the length": ["flour oven yeast " * n for n in range(1, 15)],
}


@pytest.mark.parametrize("count", [4, None])
@pytest.mark.parametrize("difference", ALIKE)
def test_without_an_encoder_pages_with_the_same_weights_stay_together(difference, count):
    for size in range(4, 15):
        pages = [Page(text=text, id=str(n)) for n, text in enumerate(ALIKE[difference][:size])]
        assert len(grouped(pages, count)) == 1


def test_pages_read_the_same_if_their_terms_are_in_proportion():
    words = "flour oven yeast butter dough sugar "
    texts = [words * n for n in range(1, 15)] + [words + "flour " * 9]
    pages = [clean(Page(text=text, id=f"{n:02}"))[0] for n, text in enumerate(texts)]
    subjects = read_subjects(pages, silent, NO_ENCODER)
    original = {page.id: row for page, row in zip(subjects.pages, subjects.originals, strict=True)}
    assert [page.id for page in pages if original[page.id] != original["00"]] == ["14"]


def test_only_an_encoder_parts_pages_that_share_no_word(encoder):
    texts = ["flour yeast", "dough oven", "mast sail", "anchor harbour"]
    groups = grouped([Page(text=text, id=text) for text in texts], 2, encoder)
    found = sorted(sorted(page.id for page in each.pages) for each in groups)
    by_meaning = [["anchor harbour", "mast sail"], ["dough oven", "flour yeast"]]
    assert found == ([sorted(texts)] if encoder == NO_ENCODER else by_meaning)


@pytest.mark.parametrize("script", SCRIPTS)
def test_other_scripts_are_grouped_and_named(script):
    space = " " if script == "Russian" else ""
    pages = [
        Page(text=space.join(random.Random(n).choices(words.split(), k=20)), id=f"{at}-{n}")
        for at, words in enumerate(SCRIPTS[script])
        for n in range(8)
    ]
    groups = grouped(pages, 2, None)
    assert subjects_in(groups) == [["0"], ["1"]]
    texts = {page.id: page.text for page in pages}
    for _, terms, (first, *_) in groups:
        assert any(word in terms[0] for word in SCRIPTS[script][int(first.id[0])].split())
        assert texts[first.id].startswith(first.title[:8] or "a title")


def test_the_pieces_of_a_thai_word_are_joined():
    texts = [f"{word} {n}" for word in ("กระเทียม", "เสากระโดง") for n in range(4)]
    groups = grouped([Page(text=text, id=text) for text in texts], 2)
    assert {each.name for each in groups} == {"กระเทียม", "เสากระโดง"}


def test_a_language_that_the_usual_encoder_lacks_goes_by_words(encoder):
    pages = [clean(Page(text=text, id=text))[0] for text in SCRIPTS["Russian"]]
    subjects = read_subjects(pages, silent, encoder)
    assert subjects.encoder is None
    assert ["`multilingual`" in note for note in subjects.notes] == ([] if encoder else [True])


def test_without_the_extra_it_goes_by_words_and_says_so(monkeypatch):
    monkeypatch.delenv("CLASSIFICOOGLE_ENCODER")
    code = f"""
import sys
sys.modules.update(dict.fromkeys({Semantic.packages}))
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.exploration.subjects import read_subjects
subjects = read_subjects([Page(text="oven and flour", key=key) for key in "ab"], silent)
print(subjects.encoder, *subjects.notes)
"""
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.startswith("None Pages were compared by their words alone.")


def test_the_setting_names_the_encoder(tmp_path, monkeypatch):
    pages = [clean(page)[0] for page in topic_pages(1)]
    monkeypatch.setenv("CLASSIFICOOGLE_ENCODER", NO_ENCODER)
    subjects = read_subjects(pages, silent)
    assert (subjects.encoder, subjects.notes) == (None, [])
    monkeypatch.setenv("CLASSIFICOOGLE_ENCODER", str(tmp_path))
    assert code_of(read_subjects, pages, silent) in ("encoder_not_found", "extra_missing")
    assert read_subjects(pages, silent, NO_ENCODER).encoder is None


def test_an_encoder_that_is_named_must_work(tmp_path):
    assert code_of(grouped, topic_pages(), 3, str(tmp_path)) in (
        "encoder_not_found",
        "extra_missing",
    )


_TEXTS = st.lists(
    st.sampled_from(["oven", "ovens", "mast", "the", "7", "ß", "海", "a > b", "|", "İ"])
    | st.text(max_size=5),
    max_size=6,
).map(" ".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(_TEXTS, _TEXTS), min_size=4, max_size=12), st.none() | st.integers(2, 4))
def test_any_pages_are_each_in_one_group_with_a_name_of_its_own(texts, count):
    pages = [
        Page(f"<title>{title}</title><p>word{n % 7} {text}", url=f"https://a.example/{n}")
        for n, (title, text) in enumerate(texts)
    ]
    groups = grouped(pages, count)
    assert sorted(p.url for each in groups for p in each.pages) == sorted(p.url for p in pages)
    assert len({check_category(each.name) for each in groups}) == len(groups) <= (count or 4)
    sizes = [len(each.pages) for each in groups]
    assert sizes == sorted(sizes, reverse=True)


def test_pages_without_text_are_refused():
    with pytest.raises(ClassificoogleError) as refused:
        read_subjects([Page("<script>app()</script>")], silent, NO_ENCODER)
    assert refused.value.code == "no_pages"
