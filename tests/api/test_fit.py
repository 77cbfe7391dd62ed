import asyncio
import json
import os
import pty
import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from classificoogle import ClassificoogleError, fit, load_model
from classificoogle.domain.page import as_html
from classificoogle.methods.registry import installed_methods
from tests.support.corpora import ROOT, records
from tests.support.pages import loaded, topic_pages, trained

ENCODER = ROOT / "tests/released/1.0.0/tiny-encoder"
SCRIPT = """
import classificoogle
from tests.support.pages import topic_pages
pages = topic_pages({each})
model = classificoogle.fit([p.html for p in pages], [p.label for p in pages])
print(model.classify_many(["oven dough"] * 200)[-1].category)
"""
COLUMNS = {
    "tuple": tuple,
    "generator": iter,
    "numpy": lambda values: np.array(values, dtype=object),
    "pandas": lambda values: pd.Series(values, index=range(len(values), 0, -1)),
    "pandas with NA": lambda values: pd.Series(values, dtype="string"),
    "categorical": lambda values: pd.Series(values, dtype="category"),
    "Arrow": pa.array,
    "chunked Arrow": lambda values: pa.chunked_array([values[:5], values[5:]]),
}


def same_weights(one, other):
    arrays = one.parts.arrays
    return all(np.array_equal(arrays[name], other.parts.arrays[name]) for name in arrays)


def refusal(*arguments, **options):
    with pytest.raises(ClassificoogleError) as caught:
        fit(*arguments, **options)
    return f"{caught.value.code}: {caught.value}"


@pytest.mark.parametrize("method", installed_methods())
def test_each_method_fits_saves_and_loads(method, pages, labels, tmp_path):
    options = {"encoder": ENCODER} if method == "semantic" else {}
    model = fit(pages, labels, method=method, **options)
    model.save(tmp_path / "a.model")
    result = load_model(tmp_path / "a.model").classify(text="oven dough yeast")
    assert (result.category, result) == ("Baking", model.classify(text="oven dough yeast"))


def test_numbers_are_indicators_only_if_the_whole_column_is(pages):
    model = fit(pages, [[0, 1]] * 6 + [[1]] * 6 + [[1, 2]] * 6)
    assert sorted(model.categories) == ["0", "1", "2"]
    assert "write them as strings" in refusal(pages[:3], [[0, 1], None, np.array([1, 1])])
    assert "write them as strings" in refusal(pages[:4], [[0, 1], np.nan, [1, None], [1, 1]])
    assert "as in [0, None]" in refusal(pages[:4], [[0, None], [1, None]] * 2)
    padded = fit(pages, [[0, 1]] * 6 + [[2, None]] * 6 + [[3, None]] * 6)
    assert sorted(padded.categories) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("kind", COLUMNS)
def test_any_column_with_missing_values_gives_the_same_model(kind, model, pages, labels):
    column = COLUMNS[kind]
    with pytest.warns(UserWarning, match="1 no_text, 1 unlabelled.*row 18"):
        other = fit(column([*pages, None, "keel"]), column([*labels, "Baking", None]))
    assert same_weights(model, other)


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_a_table_gives_its_pages_and_urls(table, pages, labels):
    urls = [f"https://{label}.example/{n}" for n, label in enumerate(labels)]
    urls[0] = None
    from_table = fit(table({"views": range(18), "HTML": pages, "url": urls}), labels)
    assert same_weights(from_table, fit(pages, labels, urls))
    assert "Too few sites" in " ".join(from_table.notes)


def test_the_order_of_rows_does_not_matter(model, pages, labels):
    assert same_weights(model, fit(pages[::-1], labels[::-1]))


def test_rows_with_one_url_stay_different_pages(pages, labels):
    assert sum(fit(pages, labels, ["https://shop.example/"] * 18).info.pages.values()) == 18


def test_numbers_are_named_as_a_spreadsheet_shows_them(pages):
    with pytest.warns(UserWarning, match="label.*: 1.*row 17"):
        model = fit(pages, pd.Series([1] * 6 + [2] * 6 + [3] * 5 + [None]))
    assert model.categories == ["1", "2", "3"]
    assert fit(pages[:12], np.arange(12) < 6).categories == ["false", "true"]


def test_what_a_corpus_sets_aside_is_left_out_and_counted(pages, labels):
    junk = "<title>404 Not Found</title><h1>Not Found</h1>"
    extra = [junk, pages[0] + "<!-- again -->", pages[1]]
    with pytest.warns(UserWarning, match="row 18: .*error page"):
        model = fit([*pages, *extra], [*labels, "Robots", "Robots", "Robots"])
    assert sum(model.info.pages.values()) == 18
    assert set(model.notes[0].removeprefix("Pages left out: ").rstrip(".").split(", ")) == {
        "1 repeated",
        "1 error_page",
        "1 duplicate",
    }


def test_blank_pages_count_as_missing(pages, labels):
    with pytest.warns(UserWarning, match="3 no_text.*row 18"):
        fit([*pages, "", "", " "], pd.DataFrame({"label": [*labels, *labels[::6]]}))


def test_a_category_that_is_not_learned_is_warned_of(pages, labels):
    with pytest.warns(UserWarning, match="too few.*'Sky'"):
        fit([*pages, "a comet"], [*labels, "Sky"])


def test_semantic_learns_from_names_alone():
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    described = {"A": "robot motor", "B": None}
    model = fit([], [], method="semantic", encoder=ENCODER, categories=described)
    assert model.categories == ["A", "B"]


def test_wrong_arguments_are_explained(pages, labels):
    assert "17 labels" in refusal(pages, labels[1:])
    assert "1 urls" in refusal(pages, labels, ["a.example"])
    assert "not str" in refusal(pages[0], labels)
    assert "same categories" in refusal(pages, [["a", "b"]] * 18)
    assert "html or text" in refusal(pd.DataFrame({"a": pages, "b": pages}), labels)
    assert "not 'svm'" in refusal(pages, labels, method="svm")
    assert "not to centroid" in refusal(pages, labels, method="centroid", encoder="any")
    assert refusal(pages, ["one"] * 18).startswith("too_few_categories")
    assert refusal(pages, labels, name="My Model").startswith("bad_name")
    assert "does not fetch" in refusal([f"https://a.example/{n}" for n in range(18)], labels)


def test_it_works_inside_a_running_event_loop(pages, labels):
    async def cell():
        return fit(pages, labels).classify_many(["oven"])[0].category

    assert asyncio.run(cell()) == "Baking"


def test_a_script_needs_no_guard_no_engine_and_leaves_nothing_behind(tmp_path):
    # So many pages that they are cleaned in worker processes.
    (tmp_path / "script.py").write_text(SCRIPT.format(each=200))
    nowhere = {"CLASSIFICOOGLE_HOME": str(tmp_path / "home"), "CLASSIFICOOGLE_ES_URL": "no URL"}
    env = {**os.environ, **nowhere, "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True)
    assert (done.stdout, done.stderr) == (b"Baking\n", b"")
    assert os.listdir(tmp_path) == ["script.py"]  # noqa: PTH208


def test_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", SCRIPT.format(each=6)]
    env = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, stderr=theirs) as run:
        os.close(theirs)
        shown = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError):  # noqa: PT011, PT012
            while chunk := terminal.read(4096):
                shown += chunk
        assert run.stdout.read() == b"Baking\n"
    assert b"Classifying pages" in shown
    assert b"Fitting the model" in shown


def test_a_notebook_shows_progress_and_clears_it():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SCRIPT.format(each=6))])
    seen = []

    class Watching(nbclient.NotebookClient):
        def process_message(self, message, *others):
            seen.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *others)

    Watching(notebook, resources={"metadata": {"path": ROOT}}).execute()
    assert "<progress></progress> Fitting the model " in seen
    left = [each.get("text") or each["data"]["text/plain"] for each in notebook.cells[0].outputs]
    assert "".join(left) == "Baking\n"


def test_the_command_makes_the_model_that_train_makes(engine, cli, tmp_path):
    pages = topic_pages()
    rows = [{"id": p.id, "url": p.url, "html": p.html, "category": p.label} for p in pages]
    (tmp_path / "pages.jsonl").write_text("\n".join(map(json.dumps, rows)))
    corpus = loaded(engine, pages)
    for method in ("linear", "centroid"):
        cli("fit", tmp_path / "pages.jsonl", "--method", method, "--output", tmp_path / "m")
        assert same_weights(load_model(tmp_path / "m"), trained(corpus, method, "m"))


@pytest.mark.long
def test_a_data_frame_of_webkb4_reaches_its_accuracy():
    frame = pd.DataFrame(records("webkb4"))
    train, test = frame[frame.split == "train"], frame[frame.split == "test"]
    results = fit(train.html, train.category, train.url).classify_many(test)
    assert (test.category == [getattr(each, "category", None) for each in results]).mean() > 0.92


def test_a_tables_title_is_read():
    model = fit(*zip(*((page.html, page.label) for page in topic_pages()), strict=True))
    frame = pd.DataFrame({"title": ["Flour, dough and yeast"] * 2, "text": ["An oven", None]})
    expected = [model.classify(as_html(frame.title[0], text)) for text in ("An oven", "")]
    assert model.classify_many(frame) == expected


def test_a_tables_test_rows_are_left_out():
    pages = topic_pages()
    splits = ["train", None, "train", "train", "Test", "validation"] * 3
    frame = pd.DataFrame({"html": [page.html for page in pages], "split": splits})
    model = fit(frame, [page.label for page in pages])
    assert (set(model.info.pages.values()), model.notes[0]) == ({4}, "Pages left out: 6 test.")


def test_the_remedy_for_a_page_in_several_rows_works():
    pages = topic_pages(4)
    html, labels = [p.html for p in pages] * 2, [p.label for p in pages] + ["All"] * len(pages)
    with pytest.warns(UserWarning, match="`multi_label` gives it both"):
        fit(html[:13], [*labels[:12], "Baking"])
    info = fit(html[:18], labels[:18], multi_label=True).info
    assert (info.multi_label, info.pages["All"], info.page_count) == (True, 6, 12)
