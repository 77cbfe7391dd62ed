"""`classify` with a model of scores: its columns, --min-score and --top-share."""

import csv
import json
import math
import random
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from classificoogle import ClassificoogleError, load_model
from classificoogle.context import Context
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.workflows.classifying.lists import classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.ranking import Ranking, share_of
from classificoogle.workflows.classifying.shards import classify_shards
from tests.support.corpora import ROOT, write_jsonl
from tests.support.scores import scored_model, scored_text
from tests.support.sites import Reply

LOCAL = CrawlOptions(allow_private=True, delay=0, retries=0)
OURS = ["score", "uncertain", "final_url", "error", "uncertain_because"]
OURS += ["page_title", "error_message"]
# A word of the best pages gives it a high score.
WALL = "<title>Just a moment...</title><p>Checking your browser. proof"
CATEGORIES = ROOT / "tests/released/1.1.0/linear.model"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    scored_model().save(path := tmp_path_factory.mktemp("model") / "quality.model")
    return str(path)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows_of(scores, name="a"):
    """Equal scores get the same page."""
    return [
        {"id": f"{name}{n}", "html": f"<p>{scored_text(score, score)}"}
        for n, score in enumerate(scores)
    ]


def add_shard(name, rows):
    Path("crawl").mkdir(exist_ok=True)
    write_jsonl(Path(f"crawl/{name}.jsonl"), rows)


def lines(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def kept_ids(folder="best"):
    return [row["id"] for path in sorted(Path(folder).glob("[!._]*")) for row in lines(path)]


def into_file(model, output, source="pages.jsonl", crawling=LOCAL, **options):
    how = (Columns(), crawling, ClassifyOptions(**options), 1)
    return classify_list(Context(), model, [source], Path(output), *how)


def into_folder(model, folder="best", source="crawl", progress=None, workers=1, **options):
    context = Context(progress=progress) if progress else Context()
    how = (Columns(), LOCAL, ClassifyOptions(**options), None, workers)
    return classify_shards(context, model, [source], Path(folder), *how)


def test_every_table_has_a_score_and_no_column_for_categories(model):
    rows = [*rows_of([4]), {"id": "empty", "html": "<script></script>"}]
    write_jsonl(Path("pages.jsonl"), [row | {"category": "mine"} for row in rows])
    score = load_model(model).classify(rows[0]["html"]).score
    for suffix in ("jsonl", "csv", "xlsx", "parquet"):
        into_file(model, f"out.{suffix}")
    header, *cells = openpyxl.load_workbook("out.xlsx").active.values
    assert header[:4] == ("id", "category", "Score", "Needs a check")
    assert [row[2] for row in cells] == [pytest.approx(score), None]
    tables = [
        lines("out.jsonl"),
        pq.read_table("out.parquet").to_pylist(),
        list(csv.DictReader(Path("out.csv").read_text().splitlines())),
    ]
    for first, second in tables:
        assert list(first) == ["id", "category", *OURS]
        assert (first["category"], float(first["score"])) == ("mine", pytest.approx(score))
        assert (second["score"] or None, second["error"]) == (None, "no_text")
    assert pq.read_schema("out.parquet").field("score").type == pa.float64()


def test_the_users_score_keeps_its_name_in_all_shards(model):
    add_shard("a", rows_of([4]))
    add_shard("b", [row | {"score": "high"} for row in rows_of([5], "b")])
    for folder, options in {"all": {}, "best": {"top_share": 1}}.items():
        into_folder(model, folder, **options)
        [first], [second] = lines(f"{folder}/a.jsonl"), lines(f"{folder}/b.jsonl")
        assert (first.get("score"), second["score"]) == (None, "high")
        assert 3 < first["predicted_score"] < second["predicted_score"]


def test_the_terminal_and_the_cut_as_a_least_score(model, cli):
    rows = [*rows_of([1, 5, 0, 4, 0, 1.5, 1, 0]), {"id": "wall", "html": WALL}, {"id": "bad"}]
    write_jsonl(Path("pages.jsonl"), [row | {"score": 7} for row in rows])
    shown = dict(
        line.split(": ", 1) for line in cli("classify", model, "pages.jsonl").stdout.splitlines()
    )
    wall, doubt = shown["wall"].split(" ", 1)
    assert doubt == "(uncertain: bot_wall)"
    assert float(wall) > float(shown["a5"].split()[0])

    piped = Path("pages.jsonl").read_text()
    best = cli("classify", model, "-", "--top-share", "30%", input=piped)
    kept = list(map(json.loads, best.stdout.splitlines()))
    assert [row["id"] for row in kept] == ["a1", "a3", "a5"]
    assert list(kept[0]) == [
        *("id", "score", "html", "predicted_score", "uncertain", "uncertain_because"),
        *("url", "model"),
    ]
    assert "Kept 3, and left out 1 as junk." in best.stderr
    cut = best.stderr.partition("The cut is --min-score ")[2].strip().removesuffix(".")
    assert cli("classify", model, "pages.jsonl", "--min-score", cut).stdout == best.stdout


@pytest.mark.parametrize("share", ["10", "0", "101%", "nan", "a tenth"])
def test_what_is_no_share_is_refused(model, cli, share):
    done = cli("classify", model, "pages.jsonl", "--top-share", share, check=False)
    assert (done.returncode, "give 0.1 or 10%" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("gives_scores", "options", "said"),
    [
        (True, {"keep": ["Robots"]}, "Filter with the option `min_score`"),
        (True, {"top": 2}, "`top` does not apply"),
        (True, {"runners_up": 2}, "`runners_up` does not apply"),
        (True, {"other": "Other"}, "`other` does not apply"),
        (True, {"min_score": math.nan}, "takes a number"),
        (False, {"min_score": 0}, "`min_score` does not apply"),
        (False, {"top_share": 0.1}, "`top_share` does not apply"),
    ],
)
def test_an_option_for_the_other_kind_of_model_is_refused(model, gives_scores, options, said):
    write_jsonl(Path("pages.jsonl"), rows_of([1]))
    with pytest.raises(ClassificoogleError, match=said):
        into_file(model if gives_scores else str(CATEGORIES), "out.csv", **options)


@pytest.mark.parametrize("seed", range(20))
def test_the_ranking_keeps_what_a_stable_sort_would(seed, monkeypatch):
    monkeypatch.setattr("classificoogle.workflows.classifying.ranking._SCORES_AT_ONCE", 7)
    rng = random.Random(seed)
    values = [math.nan, 0.0, -0.0, 1.0, math.nextafter(1, 2), -1.0, -1e-300, 1e15]
    values += [rng.gauss(0, 3) for _ in range(rng.choice([0, 50]))]
    parts = [rng.choices(values, k=rng.randrange(30)) for _ in range(5)]
    usable = [(score, at) for at, part in enumerate(parts) for score in part if score == score]
    count = rng.randrange(1, len(usable) + 5)
    expected = sorted(usable, key=lambda each: -each[0])[:count]
    with tempfile.TemporaryFile() as scratch:
        ranking = Ranking(scratch)
        for part in parts:
            ranking.add_part([np.array(part[:3]), np.array(part[3:])])
        cut, left_out, quotas = ranking.best(count)
    assert cut == expected[-1][0]
    assert left_out == sum(score >= cut for score, _ in usable) - len(expected)
    for at, quota in enumerate(quotas):
        own = [score for score, part in expected if part == at]
        assert (quota.kept, quota.ties) == (len(own), own.count(cut))


def test_the_ranking_holds_few_of_its_scores_in_memory():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryFile() as scratch:
        tracemalloc.start()
        ranking = Ranking(scratch)
        ranking.add_part(rng.random(100_000) for _ in range(40))
        cut = ranking.best(share_of(4_000_000, 0.07)).cut
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert cut == pytest.approx(0.93, abs=0.001)
    assert peak < 8 * 4_000_000 / 2
    assert (share_of(100, 0.07), share_of(3, 0.1)) == (7, 1)


def test_a_share_is_of_all_shards_and_a_new_one_moves_the_cut(model):
    add_shard("a", rows_of([3, 0, 3, 5]))
    add_shard("b", rows_of([3, 3, 1, 0], "b"))
    add_shard("c", rows_of([0, 1], "c"))
    summary = into_folder(model, top_share=0.4)
    assert kept_ids() == ["a0", "a2", "a3", "b0"]
    assert (summary.pages.kept, summary.pages.ties_left_out, summary.is_complete) == (4, 1, True)
    into_file(model, "one.jsonl", "crawl", top_share=0.4)
    assert [row["id"] for row in lines("one.jsonl")] == kept_ids()
    again = into_folder(model, top_share=0.4)
    assert (again.written, again.pages) == (0, summary.pages)

    add_shard("d", rows_of([4, 4, 4, 0, 0], "d"))
    moved = into_folder(model, top_share=0.4)
    assert kept_ids() == ["a0", "a2", "a3", "d0", "d1", "d2"]
    assert (moved.written, moved.skipped) == (2, 2)
    into_folder(model, top_share=0.5, min_score=3.5)
    assert kept_ids() == ["a3", "d0", "d1", "d2"]


def test_another_share_classifies_nothing_again(model):
    add_shard("a", rows_of([3, 0, 4, 5]))
    into_folder(model, top_share=0.25)
    written = Path("best/.a.jsonl.scores").stat().st_mtime_ns
    into_folder(model, top_share=0.5)
    assert (kept_ids(), Path("best/.a.jsonl.scores").stat().st_mtime_ns) == (["a2", "a3"], written)


def test_shards_that_took_no_part_in_the_share_are_named(model):
    add_shard("a", rows_of([1, 2]))
    add_shard("b", rows_of([4, 5], "b"))
    into_folder(model, top_share=0.5)
    assert Path("best/_SUCCESS").exists()
    summary = into_folder(model, source="crawl/a.jsonl", top_share=0.5)
    assert (summary.leftovers, Path("best/_SUCCESS").exists()) == ([Path("best/b.jsonl")], False)


def test_a_damaged_shard_holds_up_no_other_and_damaged_scores_are_made_again(model):
    add_shard("a", rows_of([1, 2]))
    Path("crawl/b.parquet").write_bytes(b"PAR1 and no more")
    summary = into_folder(model, top_share=0.5)
    assert (kept_ids(), len(summary.failed), summary.is_complete) == (["a1"], 1, False)
    Path("best/.a.jsonl.scores").write_bytes(b"")
    pq.write_table(pa.Table.from_pylist(rows_of([4, 5], "b")), "crawl/b.parquet")
    assert into_folder(model, top_share=0.5).is_complete
    assert lines("best/a.jsonl") == []
    assert pq.read_table("best/b.parquet")["id"].to_pylist() == ["b0", "b1"]


def test_stopped_at_any_step_it_ends_with_the_same_shards(model, monkeypatch):
    for name in "abc":
        add_shard(name, rows_of([3, 0, 3, 5], name))
    stages = []
    into_folder(model, "whole", progress=lambda *step: stages.append(step), top_share=0.5)
    assert len(stages) >= 9
    for stop in range(len(stages)):
        steps = iter(range(stop))

        def progress(*_, steps=steps):
            if next(steps, None) is None:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            into_folder(model, f"{stop}", progress=progress, top_share=0.5)
        assert not Path(f"{stop}/_SUCCESS").exists()
        assert into_folder(model, f"{stop}", top_share=0.5).is_complete
        for name in "abc":
            assert lines(f"{stop}/{name}.jsonl") == lines(f"whole/{name}.jsonl")

    monkeypatch.setattr("classificoogle.workflows.classifying.shards._BYTES_WORTH_WORKERS", 0)
    into_folder(model, workers=2, top_share=0.5)
    assert kept_ids() == kept_ids("whole")


def test_an_input_that_changes_between_the_passes_gives_no_output(model):
    def progress(stage, *_):
        if stage == "Keeping the best of each shard":
            add_shard("a", rows_of([5, 1, 1]))

    add_shard("a", rows_of([1, 5]))
    summary = into_folder(model, progress=progress, top_share=0.5)
    assert ([each.code for each in summary.failed], kept_ids()) == (["source_changed"], [])


def test_each_link_is_fetched_once_and_one_that_was_down_is_ranked_later(model, sites):
    pages = {f"/{score}": f"<p>{scored_text(score, 0)}" for score in (1, 2, 4)}
    site = sites.add(pages | {"/5": Reply(status=503)})
    add_shard("a", [{"id": path, "url": site.url(path)} for path in site.routes])
    assert into_folder(model, top_share=0.25).links_to_retry == 1
    assert (kept_ids(), Path("best/_SUCCESS").exists()) == (["/4"], False)
    site.routes["/5"] = f"<p>{scored_text(5, 0)}"
    into_folder(model, top_share=0.25)
    assert (kept_ids(), Path("best/_SUCCESS").exists()) == (["/5"], True)
    into_folder(model, top_share=0.5)
    assert sorted(site.paths()) == ["/1", "/2", "/4", "/5", "/5"]

    into_file(model, "one.jsonl", "crawl/a.jsonl", top_share=0.5)
    assert [row["id"] for row in lines("one.jsonl")] == kept_ids() == ["/4", "/5"]
    assert len(site.paths()) == 5 + 4


def test_a_site_gets_the_mean_score_of_its_pages(model, sites):
    pages = {
        "/": f"<p>{scored_text(0, 0)} <a href=/notes>Notes</a>",
        "/notes": f"<p>{scored_text(5, 0)}",
    }
    site = sites.add(pages)
    crawling = CrawlOptions(allow_private=True, delay=0, site_pages=2)
    into_file(model, "out.jsonl", site.url("/"), crawling)
    each = [load_model(model).classify(html, site.url(path)).score for path, html in pages.items()]
    assert lines("out.jsonl")[0]["score"] == pytest.approx(sum(each) / 2)
