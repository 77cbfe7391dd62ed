"""Names that look like codes, or have no letters at all."""

import pytest

from classificoogle import fit

pytestmark = pytest.mark.usefixtures("with_encoder")

CAKE = "Whisk the eggs and sugar, then bake the cake for an hour."


def test_a_name_that_looks_like_a_code_counts_if_its_category_has_no_page():
    model = fit([], categories=["F1", "C++", "Cooking"])
    race = "Hamilton took pole position for the Grand Prix, ahead of both Ferrari drivers."
    code = "Templates and virtual destructors let the compiler manage pointers in your classes."
    found = [model.classify(text=text).category for text in (race, code, CAKE)]
    assert found == ["F1", "C++", "Cooking"]
    assert any("'C++', 'F1'" in note for note in model.notes)


def test_a_name_need_not_be_text_or_free_of_braces():
    model = fit([], categories=["/", "👍", "{0} }", "{Cooking}"])
    assert model.classify(text=CAKE).category == "{Cooking}"
