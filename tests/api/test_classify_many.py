import pickle
import resource
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from classificoogle import ClassificoogleError
from classificoogle.runtime import parallel

ADDRESSES = [
    "https://example.org/robots?page=2",
    " HTTP://example.org\n",
    b"https://example.org/",
    "www.example.org/a",
    "example.org",
    "saved pages/page.html",
]
PNG = b"\x89PNG\r\n\x1a\n"
PAGES = ["<p>oven dough", "mast keel", b"<p>servo", "", None, PNG, "a.example", 7]


def brief(results):
    return [getattr(result, "code", None) or result.category for result in results]


def test_each_page_gets_its_result_or_its_error_in_its_place(model):
    assert brief(model.classify_many([*PAGES, Path("a.html")])) == [
        *("Baking", "Sailing", "Robots", "no_text", "no_text", "not_html", "url_as_page"),
        *("bad_request", "bad_request"),
    ]
    assert model.classify_many([]) == []


@given(st.lists(st.sampled_from(PAGES), max_size=150))
def test_a_result_does_not_depend_on_the_other_pages(model, pages):
    alone = {page: brief(model.classify_many([page]))[0] for page in PAGES}
    assert brief(model.classify_many(pages)) == [alone[page] for page in pages]


def test_results_equal_those_of_classify(model):
    options = {"top": 2, "explain": True, "strictness": 0.9}
    pages, urls = ["<h1>Oven</h1>dough", "1 < 2 mast"], [None, "https://a.example/keel"]
    assert model.classify_many(pages, pd.Series(urls), **options) == [
        model.classify(pages[0], **options),
        model.classify(text=pages[1], url=urls[1], **options),
    ]


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_a_table_says_which_is_html_and_which_is_text(model, table):
    columns = {"html": ["oven", None, " ", None], "text": ["mast", "keel.example", "servo", None]}
    results = model.classify_many(table(columns))
    assert results[:3] == [
        model.classify("oven"),
        model.classify(text="keel.example"),
        model.classify(text="servo"),
    ]
    assert results[3].code == "no_text"


@pytest.mark.parametrize("address", ADDRESSES)
def test_an_address_is_not_taken_for_its_page(model, address):
    with pytest.raises(ClassificoogleError, match="does not fetch") as caught:
        model.classify(address)
    assert brief([caught.value, *model.classify_many([address])]) == ["url_as_page"] * 2


@pytest.mark.parametrize("page", ["https://a.example/ has oven recipes", "<a>a.example</a> oven"])
def test_a_page_may_begin_with_an_address(model, page):
    assert model.classify(page).category == "Baking"


def test_a_name_with_a_dot_is_text(model):
    assert model.classify_many(["Node.js"]) == [model.classify(text="Node.js")]


def test_a_fragment_with_any_tag_is_html(model):
    page = "Use the <em>oven</em> <script>robot(servo, motor, gripper)</script>"
    assert model.classify_many([page], top=np.int64(2)) == [model.classify(page, top=2)]


def test_commands_classify_a_page_that_only_names_an_address(model, cli, tmp_path):
    model.save(tmp_path / "m")
    page = '{"id": "a", "html": "oven.example"}'
    assert cli("classify", tmp_path / "m", "-", input=page).stdout.startswith("a: Baking")


def test_a_long_list_goes_to_workers_and_gets_the_same_results(model, monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_TO_JUDGE", 0)
    monkeypatch.setattr(parallel, "_SECONDS_WORTH_WORKERS", 0)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    spread = model.classify_many(PAGES * 40, explain=True, workers=np.int64(2))
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime > before
    alone = model.classify_many(PAGES * 40, explain=True, workers=1)
    assert [each.to_dict() for each in spread] == [each.to_dict() for each in alone]


def test_a_wrong_call_fails_as_a_whole(model):
    for arguments, options in [(["oven"], {}), ([["oven"], []], {}), ([["oven"]], {"top": 0})]:
        with pytest.raises(ClassificoogleError) as caught:
            model.classify_many(*arguments, **options)
        assert caught.value.code == "bad_request"


def test_models_and_results_show_their_main_facts(model):
    assert all(fact in repr(model) for fact in (model.info.version, "linear", "'Baking'", "18"))
    result = model.classify(text="oven dough yeast flour")
    assert all(fact in repr(result) for fact in ("'Baking'", f"{result.confidence:.3f}"))


def test_a_model_can_be_pickled(model):
    assert pickle.loads(pickle.dumps(model)).classify("<p>oven") == model.classify("<p>oven")


def test_a_model_is_not_saved_where_it_would_be_lost(model, tmp_path):
    with pytest.raises(ClassificoogleError) as caught:
        model.save(tmp_path / "missing/a.model")
    assert (caught.value.code, list(tmp_path.iterdir())) == ("cannot_write", [])
