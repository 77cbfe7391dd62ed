import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.external.fields import Fields, values_at
from classificoogle.reading.reader import read_page


@given(st.data(), st.lists(st.sampled_from(["a", "b", "ab"]), min_size=1, max_size=5))
def test_a_path_finds_its_value_however_the_document_spells_it(data, keys):
    value, left = "found", list(keys)
    while left:
        taken = data.draw(st.integers(1, len(left)))
        value = {".".join(left[-taken:]): value, "other": "decoy"}
        value = [None, value] if data.draw(st.booleans()) else value
        left = left[:-taken]
    assert list(values_at(value, ".".join(keys))) == ["found"]
    assert list(values_at(value, ".".join(keys) + "b.x")) == []


@pytest.mark.parametrize(
    ("fields", "source", "title", "body"),
    [
        (Fields(), {"html": "<p>one", "text": "two"}, "", "one"),
        (Fields(), {"html": " ", "body": "a <b> c", "title": "T <i>"}, "T <i>", "a <b> c"),
        (Fields(), {"content": "<p>one</p><script>x</script>"}, "", "one"),
        (Fields(), {"html": "<p>one", "title": "Given"}, "Given", "one"),
        (Fields(), {"html": "<title>Own</title>one", "title": "Given"}, "Own", "one"),
        (Fields(), {"title": "Alone"}, "Alone", ""),
        (Fields(title=""), {"text": "one", "title": "Unwanted"}, "", "one"),
        (Fields(html=""), {"html": "<p>one", "text": "two"}, "", "two"),
        (Fields(text=["content"]), {"html": "no", "content": "<p>one</p>"}, "", "<p>one</p>"),
        (Fields(text=["a", "b.c"]), {"a": 7, "b": [{"c": "x"}, {"c": ["y", {}]}]}, "", "7 x y"),
        (Fields(html="h", text=["t"]), {"h": None, "t": "two"}, "", "two"),
    ],
)
def test_what_is_read_of_a_document(fields, source, title, body):
    page = read_page(*fields.content(source))
    assert (page.title, page.body) == (title, body)


def test_a_document_without_content_names_the_fields_looked_at():
    with pytest.raises(ClassificoogleError, match=r"no text in page\.html") as caught:
        Fields(html="page.html").content({"page": {"html": {"not": "text"}}, "text": "other"})
    assert caught.value.code == "no_text"


def test_categories_are_text_and_counted_once():
    assert Fields().categories_of({"category": [7, " 7 ", True, "", None]}) == ["7", "true"]
