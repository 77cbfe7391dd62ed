"""On a real cluster with two executor processes, which all tests share."""

import ipaddress
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import classificoogle
from classificoogle import ClassificoogleError
from classificoogle.domain.page import as_html
from classificoogle.reading.limits import MAX_PAGE_BYTES
from tests.support import spark as cluster
from tests.support.corpora import ROOT, SHARED, STARTER, records, write_jsonl
from tests.support.manual import python_example
from tests.support.pages import topic_html, topic_pages
from tests.support.scores import scored_model, scored_text
from tests.support.sites import Sites
from tests.support.taxonomies import TREE, columns, tree_records, with_ids

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore:PySpark does not yet")]

FIELDS = ["category", "confidence", "uncertain", "uncertain_because", "categories"]
RESULTS = [*FIELDS[:3], "error", *FIELDS[3:], "reliable_category"]
ROBOTS = topic_html("Robots", 100)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with cluster.spark_cluster(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="module")
def classify(spark):
    from classificoogle.spark import classify

    return classify


@pytest.fixture(scope="module")
def model():
    pages = topic_pages()
    return classificoogle.fit([page.html for page in pages], [page.label for page in pages])


def frame_of(spark, **columns):
    return spark.createDataFrame(pa.table(columns))


def cells(answer, names=RESULTS):
    """A result, or a line of `classify --json`, as a row should have it."""
    answer = answer if isinstance(answer, dict) else answer.to_dict()
    found = answer | {"error": answer.get("error", {}).get("code")}
    return {name: found.get(name) for name in names}


def collected(frame, names=RESULTS):
    return [row.asDict(recursive=True) for row in frame.select(*names).collect()]


def test_the_users_columns_keep_their_names_types_and_values(spark, classify, model):
    frame = spark.sql(
        """SELECT :page AS html, 12345678901234567890123BD AS big, 1 AS twice, 'a' AS twice,
        double('NaN') AS `a.b`, 3Y AS `tick``ed`, timestamp_ntz'0001-01-01 00:00:00' AS early,
        interval '1-2' year to month AS span, map(1, array(x'00ff')) AS nested, null AS nothing,
        named_struct('x', 1, 'x', 2) AS pair, 'mine' AS Category, 'mine' AS predicted_category""",
        {"page": ROBOTS},
    ).withMetadata("big", {"unit": "cents"})
    labelled = classify(frame, model)
    width = len(frame.columns)
    assert labelled.schema.fields[:width] == frame.schema.fields
    assert labelled.columns[width:] == ["predicted_predicted_category", *RESULTS[1:]]

    def as_text(each):
        named = each.toDF(*(f"c{n}" for n in range(len(each.columns))))
        return list(named.selectExpr(*(f"string({name})" for name in named.columns)).first())

    assert as_text(labelled)[: width + 1] == [*as_text(frame), "Robots"]


def test_a_bad_page_costs_its_row_alone_and_nothing_is_fetched(spark, classify, model):
    legacy = '<meta charset="windows-1251"><p>Робот robot servo'.encode("cp1251")
    with Sites() as sites:
        site = sites.add()
        bad = {
            None: "no_text",
            b"": "no_text",
            b"<script>start()</script>": "no_text",
            b"\x89PNG\r\n\x1a\n" + bytes(40): "not_html",
            site.url("/page").encode(): "url_as_page",
            # Without its mark, the part that Spark sends of this would be within the limit.
            ("\ufeff<p>" + "é " * (MAX_PAGE_BYTES // 3 + 9)).encode(): "too_large",
        }
        pages = [*bad, legacy, *(topic_html("Baking", n).encode() for n in range(9))]
        random.Random(1).shuffle(pages)
        url = site.url("/context")
        frame = frame_of(spark, raw=pa.array(pages, pa.binary()), url=[url] * len(pages))
        expected = [
            cells({"error": {"code": bad[page]}} if page in bad else model.classify(page, url))
            for page in pages
        ]
        # Spark does not check that what is cast to a string is UTF-8.
        for column in ("raw", frame.raw.cast("string")):
            assert collected(classify(frame, model, html_column=column)) == expected
        assert site.paths() == []


def test_columns_are_found_by_name_or_path(spark, classify, model):
    text, url = "flour <oven> dough </yeast>", "https://sailing1.example/keel"
    frame = frame_of(spark, Raw_HTML=[ROBOTS, " "], text=[text] * 2, meta=[{"link": url}] * 2)
    labelled = classify(frame, model, url_column="meta.link")
    expected = [model.classify(ROBOTS, url), model.classify(url=url, text=text)]
    assert collected(labelled) == list(map(cells, expected))

    named = classify(frame, model, text_column="text", prefix="second_")
    assert named.columns[3:] == [f"second_{name}" for name in RESULTS]
    assert [row.second_category for row in named.collect()] == ["Baking"] * 2

    titled = classify(frame_of(spark, title=[text], content=["Hello"]), model)
    assert collected(titled) == [cells(model.classify(as_html(text, "Hello")))]


def test_a_folder_of_files_needs_no_option(spark, classify, model, tmp_path):
    (tmp_path / "page.html").write_text(ROBOTS, "utf-16")
    frame = spark.read.format("binaryFile").load(str(tmp_path))
    assert collected(classify(frame, model)) == [cells(model.classify(ROBOTS))]


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ({"html_column": ""}, "bad_columns", "URLs are not fetched"),
        ({"html_column": "htlm"}, "bad_columns", "'html', 'n', 'url'"),
        ({"html_column": 1}, "bad_columns", "html_column"),
        ({"text_column": "n"}, "bad_columns", "'n' is int"),
        ({"url_column": "n.url"}, "bad_columns", "url_column"),
        ({"keep": "Robot"}, "bad_request", "no category 'Robot'"),
        ({"keep": []}, "bad_request", "keep must be"),
        ({"min_score": 3}, "bad_request", "not a score"),
        ({"top": 0}, "bad_request", "top must be"),
        ({"model": "absent.model"}, "model_not_found", "absent.model"),
        ({"model": None}, "bad_request", "model must be"),
        ({"frame": pd.DataFrame({"html": [ROBOTS]})}, "bad_request", "classify_many"),
    ],
)
def test_a_mistake_is_named_before_any_job_runs(spark, classify, model, options, code, said):
    frame = spark.sql("SELECT 'a' AS html, 1 AS n, 'b' AS url")
    with pytest.raises(ClassificoogleError, match=said) as refusal:
        classify(**{"frame": frame, "model": model} | options)
    assert refusal.value.code == code


@pytest.mark.parametrize("has_arrow_udf", [True, False], ids=["spark 4.1", "before"])
def test_levels_scores_evidence_and_rules(spark, classify, has_arrow_udf, monkeypatch):
    if not has_arrow_udf:
        monkeypatch.delattr("pyspark.sql.functions.arrow_udf", raising=False)
    model = classificoogle.fit(*columns(tree_records()))
    frame = frame_of(spark, text=[*TREE.values(), None])
    options = {"top": 2, "explain": True, "strictness": 0.9}
    results = [model.classify(text=text, **options) for text in TREE.values()]
    names = [*RESULTS, "scores", "evidence"]
    expected = [*(cells(r, names) for r in results), cells({"error": {"code": "no_text"}}, names)]
    assert collected(classify(frame, model, **options), names) == expected

    kept = classify(frame, model, keep=["Sports:0.6", "Food > Cake"], top=1)
    assert kept.columns[-3:] == ["reliable_category", "tier_1", "tier_2"]
    assert [(row.tier_1, row.tier_2, len(row.scores)) for row in kept.collect()] == [
        ("Sports", "Hockey", 1),
        ("Sports", "Golf", 1),
        ("Food", "Cake", 1),
    ]


def test_a_score_stands_beside_the_users_own_and_filters(spark, classify):
    model, texts = scored_model(), [scored_text(5, 0), scored_text(0, 0), ""]
    kept = classify(frame_of(spark, text=texts, score=[1, 2, 3]), model, min_score=2)
    assert kept.columns[1:] == ["score", "predicted_score", "uncertain", "error", FIELDS[3]]
    found = [(row.score, row.predicted_score) for row in kept.collect()]
    assert found == [(1, model.classify(text=texts[0]).score)]


def test_ids_are_text_beside_the_users_own(spark, classify):
    model = with_ids(classificoogle.fit(*columns(tree_records())))
    frame = frame_of(spark, text=[TREE["Sports > Hockey"], ""], category_id=[5, 6])
    names = ["category_id", "predicted_category_id", "category_ids", "reliable_category_id"]
    found = [list(row.values()) for row in collected(classify(frame, model), names)]
    assert found == [[5, "007", ["007"], "007"], [6, None, None, None]]


def test_filters_neither_classify_twice_nor_classify_what_they_drop(spark, classify, model, capsys):
    frame = spark.range(9).selectExpr("id", "string(id) AS text")
    classify(frame, model).where("id > 5 AND confidence > 0.5").explain()
    plan = capsys.readouterr().out
    assert plan.count("ArrowEvalPython") == 1
    assert plan.index("ArrowEvalPython") < plan.index("> 5")


def test_each_worker_opens_a_model_once_and_needs_no_file(spark, classify, model, tmp_path):
    from pyspark.sql import functions

    def openings():
        def count(numbers):
            from classificoogle.workflows.classifying.pipelines import opened

            return pa.array([f"{os.getpid()} {opened.cache_info().misses}"] * len(numbers))

        counts = spark.range(0, 8, 1, 8).select(functions.arrow_udf(count, "string")("id"))
        return {pid: int(n) for pid, n in (row[0].split() for row in counts.collect())}

    # No other test brings this model.
    released = ROOT / "tests/released/1.0.0/linear.model"
    (path := tmp_path / "topics.model").write_bytes(released.read_bytes())
    frame = spark.range(0, 12, 1, 6).select(functions.lit(ROBOTS).alias("html"))
    jobs = [classify(frame, path), classify(frame, path)]
    path.unlink()
    before = openings()
    expected = cells(classificoogle.load_model(released).classify(ROBOTS))
    assert [collected(job) for job in jobs] == [[expected] * 12] * 2
    # A worker that Spark has started since, or kept idle, has 0.
    assert max(count - before.get(pid, 0) for pid, count in openings().items()) == 1


# In a process of its own, since a session of Spark Connect changes what pyspark's functions make.
THROUGH_CONNECT = """
import sys
from pyspark.sql import SparkSession
from classificoogle.spark import classify

url, model, page = sys.argv[1:]
frame = SparkSession.builder.remote(url).getOrCreate().sql("SELECT :page AS html", {"page": page})
classify(frame, model)  # A second use of a model must find it there.
print(classify(frame, model).first().confidence)
"""


def test_spark_connect_takes_a_model_that_is_larger_than_a_message(spark):
    model = ROOT / "tests/released/1.1.0/linear.model"
    assert model.stat().st_size > cluster.MESSAGE_BYTES
    command = [sys.executable, "-c", THROUGH_CONNECT, cluster.connect_url(spark), model, ROBOTS]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=240).stdout
    assert float(printed) == classificoogle.load_model(model).classify(ROBOTS).confidence


def test_the_manual_runs(spark, classify, model, tmp_path, monkeypatch):
    code = python_example("pyspark")
    monkeypatch.chdir(tmp_path)
    model.save("topics.model")
    pq.write_table(pa.table({"html": [ROBOTS], "url": ["https://a.example/"]}), "crawl")
    exec(code.replace("s3a://bucket", str(tmp_path)))
    assert pq.read_table("labelled")["category"].to_pylist() == ["Robots"]


def test_the_cluster_has_two_executors_and_listens_only_on_loopback(spark):
    assert len(cluster.executors()) == 2
    assert spark.sparkContext.uiWebUrl is None
    sockets = [each for process in cluster.processes() for each in process.net_connections("tcp")]
    hosts = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
    assert hosts
    assert all(ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)


# Each kill costs a new JVM, so the starter pages run only where wcxb is skipped as missing.
@pytest.mark.parametrize(
    "corpus", ["wcxb", *([] if (SHARED / "corpora").exists() else ["starter"])]
)
def test_answers_equal_classify_also_when_an_executor_is_killed(
    spark, classify, cli, tmp_path, corpus
):
    pages = pd.DataFrame(wcxb_records() if corpus == "wcxb" else starter_records())
    training = pages[:: 1 + len(pages) // 100]
    classificoogle.fit(training["html"], training["category"]).save(model := tmp_path / "model")
    rows = pages[["id", "url", "html"]].to_dict("records")
    said = cli("classify", model, write_jsonl(tmp_path / "pages.jsonl", rows), "--json", "--top", 3)
    names = ["id", *RESULTS, "scores"]
    expected = [cells(json.loads(line), names) for line in said.stdout.splitlines()]
    assert len(expected) == len(rows)
    assert len({row["category"] for row in expected}) > 3

    (shards := tmp_path / "shards").mkdir()
    for number in range(8):
        pq.write_table(pa.Table.from_pylist(rows[number::8]), shards / f"{number}.parquet")
    labelled = classify(spark.read.parquet(str(shards)), model, top=3)

    by_id = partial(sorted, key=itemgetter("id"))
    assert by_id(collected(labelled, names)) == by_id(expected)
    written = with_an_executor_killed(labelled.select(*names), tmp_path / "labelled")
    assert by_id(written) == by_id(expected)


def wcxb_records():
    """The ten largest pages, and a fifth of the others."""
    by_size = sorted(records("wcxb"), key=lambda record: len(record["html"]), reverse=True)
    return by_size[:10] + by_size[10::5]


def starter_records():
    return [
        {"id": str(path), "url": "", "html": path.read_text(), "category": path.parent.name}
        for path in sorted(STARTER.glob("*/*.html"))
    ]


def with_an_executor_killed(labelled, output):
    """The rows that a job writes if an executor dies with results made and not yet committed."""
    from pyspark.sql import functions

    marker = output.with_name("held")

    def hold_the_first(categories):
        try:
            with marker.open("x") as file:
                file.write(str(os.getpid()))
        except FileExistsError:
            return categories
        time.sleep(60)
        raise AssertionError("This task's executor was to be killed.")

    held = labelled.withColumn(
        "category", functions.arrow_udf(hold_the_first, "string")("category")
    )
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(held.write.parquet, str(output))
        while not (job.done() or (marker.exists() and marker.read_text())):
            time.sleep(0.05)
        assert not job.done(), job.exception()
        ancestors = psutil.Process(int(marker.read_text())).parents()
        [victim] = [executor for executor in cluster.executors() if executor in ancestors]
        cluster.kill([victim, *victim.children(recursive=True)])
        job.result()
    assert not victim.is_running()
    return pq.read_table(output).to_pylist()
