"""Data that looks like something else: a file about the data, a header, or several rows."""

import pytest

from classificoogle.domain.page import Page
from classificoogle.indexer.sources import read_pages
from classificoogle.indexer.sources.shards import find_shards


@pytest.mark.parametrize("pattern", ["", "*", "**"])
def test_a_shard_may_be_named_like_a_notice_and_a_glob_passes_notices_over(tmp_path, pattern):
    shards = ["citation-1.jsonl", "license-plates.jsonl", "notice.csv"]
    for name in (*shards, "README.md", "LICENSE", "dataset_infos.json"):
        (tmp_path / name).write_text('{"text": "Rye bread"}')
    found = find_shards(tmp_path / pattern)
    assert ([shard.path.name for shard in found.files], found.others) == (shards, [])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "a.tsv",
            'category\ttext\nBaking\t"Steps:\n\tknead"\nGarden\tPrune\n',
            [("Steps:\n\tknead", "Baking"), ("Prune", "Garden")],
        ),
        (
            "a.csv",
            'text,category\nKnead,Baking\ntoo,many,cells\n"Say \\"hi\\" now",Garden\n',
            [("Knead", "Baking"), ('Say "hi" now', "Garden")],
        ),
        (
            "a.csv",
            "text,category\nKnead,Baking\nHTML,Class\nPrune,Garden\n",
            [("Knead", "Baking"), ("HTML", "Class"), ("Prune", "Garden")],
        ),
        (
            "a.jsonl",
            '{"text": "Knead", "label": "Baking", "categories": []}',
            [("Knead", "Baking")],
        ),
    ],
    ids=["indented line", "escapes after a bad row", "row like a header", "empty rival key"],
)
def test_each_page_keeps_its_text_and_label(tmp_path, name, content, expected):
    (tmp_path / name).write_text(content)
    pages = [each for each in read_pages(tmp_path / name) if isinstance(each, Page)]
    assert [(page.text, page.label) for page in pages] == expected
