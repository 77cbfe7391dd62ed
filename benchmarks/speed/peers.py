"""What a competent user would write instead: python -m benchmarks.speed.peers FUNCTION ARGUMENT...

Each script imports only what it needs, and gives a category and a confidence. It trusts its input:
pages are UTF-8, and none is junk. So it is spared checks that Classificoogle makes.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import orjson

BATCH = 500
_LABEL = "__label__"

Row = dict[str, Any]
Classifier = Callable[[list[Any]], list[tuple[str, float]]]


@cache
def reader(kind: str) -> Callable[[Any], str]:
    """From a page to a line for fastText."""
    if kind == "text":
        return lambda text: text.lower().replace("\n", " ")

    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    def line(html: bytes | str) -> str:
        tree = HTMLTree.parse(html) if isinstance(html, str) else HTMLTree.parse_from_bytes(html)
        text = f"{tree.title} {extract_plain_text(tree, preserve_formatting=False)}"
        return text.lower().replace("\n", " ")

    return line


def load(path: Path | str, kind: str) -> Classifier:
    if Path(path).suffix == ".soup":
        return _load_soup(Path(path))

    from fasttext.FastText import _FastText  # `load_model` only adds a warning.

    model, line = _FastText(str(path)), reader(kind)
    names = {label: unquote(label.removeprefix(_LABEL)) for label in model.labels}

    def classify(pages: list[Any]) -> list[tuple[str, float]]:
        # Always a list: given one string, fastText 0.9.2 fails under numpy 2.
        answers = zip(*model.predict([line(page) for page in pages]), strict=True)
        return [(names[labels[0]], float(scores[0])) for labels, scores in answers]

    return classify


@cache
def loaded(path: str, kind: str) -> Classifier:
    """Once in each worker."""
    return load(path, kind)


def train_fasttext(source: str, model: str) -> None:
    import tempfile

    import fasttext

    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for row in _json_rows(source):
            kind = _kind(row)
            file.write(f"{_LABEL}{quote(row['category'])} {reader(kind)(row[kind])}\n")
        file.flush()
        settings = {"epoch": 50, "lr": 1.0, "dim": 50, "thread": len(os.sched_getaffinity(0))}
        fasttext.train_supervised(file.name, verbose=0, **settings).save_model(model)


def train_soup(source: str, model: str) -> None:
    """The usual way, not the fast one: BeautifulSoup, tf.idf and a linear SVM."""
    import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    rows = list(_json_rows(source))
    pipeline = make_pipeline(
        TfidfVectorizer(sublinear_tf=True, min_df=2),
        LinearSVC(class_weight="balanced", random_state=0),
    )
    pipeline.fit([_soup_text(row[_kind(row)]) for row in rows], [row["category"] for row in rows])
    joblib.dump(pipeline, model)


def _load_soup(path: Path) -> Classifier:
    import joblib

    pipeline = joblib.load(path)
    return lambda pages: [(str(each), 1.0) for each in pipeline.predict(map(_soup_text, pages))]


def _soup_text(html: bytes | str) -> str:
    from bs4 import BeautifulSoup

    soup = BeautifulSoup(html if isinstance(html, str) else html.decode(), "lxml")
    for element in soup(["script", "style", "noscript", "template"]):
        element.decompose()
    return soup.get_text(" ")


def classify_page(model: str, kind: str, source: str) -> None:
    [(category, confidence)] = load(model, kind)([Path(source).read_text("utf-8")])
    print(orjson.dumps({"category": category, "confidence": confidence}).decode())


def classify_file(model: str, kind: str, source: str, output: str) -> None:
    classify = loaded(model, kind)
    if source.endswith((".csv", ".parquet")):
        _classify_table(classify, kind, source, output)
        return
    with Path(output).open("wb") as file:
        for row in _json_rows(source) if source.endswith(".jsonl") else _warc_rows(source):
            [(row["category"], row["confidence"])] = classify([row.pop(kind)])
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))


def _classify_table(classify: Classifier, kind: str, source: str, output: str) -> None:
    import pyarrow as pa

    if source.endswith(".csv"):
        from pyarrow import csv

        reading, parsing = csv.ReadOptions(block_size=2**24), csv.ParseOptions()
        parsing.newlines_in_values = True
        batches, write = csv.open_csv(source, reading, parsing), csv.write_csv
    else:
        from pyarrow import parquet

        batches, write = parquet.ParquetFile(source).iter_batches(BATCH), parquet.write_table
    write(pa.Table.from_batches(classify_batch(classify, kind, each) for each in batches), output)


def classify_batch(classify: Classifier, kind: str, batch: Any) -> Any:
    """An Arrow batch with the results in place of the pages."""
    pages = batch[kind].cast("binary") if kind == "html" else batch[kind]
    categories, confidences = zip(*classify(pages.to_pylist()), strict=True)
    rest = batch.drop_columns(kind)
    return rest.append_column("category", categories).append_column("confidence", confidences)


def classify_shards(model: str, kind: str, source: str, output: str) -> None:
    from multiprocessing import get_context

    loaded(model, kind)  # Once, before the fork.
    Path(output).mkdir()
    files = [(str(path), f"{output}/{path.name}") for path in Path(source).iterdir()]
    with get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(partial(classify_file, model, kind), files, chunksize=1)


def classify_frame(frame: Any, model: str, kind: str) -> Any:
    """In Spark."""
    from pyspark.sql.functions import arrow_udf

    @arrow_udf("category string, confidence double")
    def results(pages):
        import pyarrow as pa

        return classify_batch(
            loaded(model, kind), kind, pa.record_batch({kind: pages})
        ).to_struct_array()

    return frame.withColumn("result", results(kind)).select("*", "result.*").drop("result")


def serve(model: str, kind: str, port: str) -> None:
    """With uvloop and httptools; no threads, no validation and no log."""
    import uvicorn
    from fastapi import FastAPI, Request, Response

    app, classify = FastAPI(), load(model, kind)

    def results(pages: list[Any]) -> list[Row]:
        return [{"category": name, "confidence": score} for name, score in classify(pages)]

    @app.post("/classify")
    async def one(request: Request) -> Response:
        body = await request.body()
        is_json = request.headers["content-type"] == "application/json"
        [result] = results([orjson.loads(body)[kind] if is_json else body])
        return Response(orjson.dumps(result), media_type="application/json")

    @app.post("/classify/batch")
    async def batch(request: Request) -> Response:
        pages = [page[kind] for page in orjson.loads(await request.body())["pages"]]
        return Response(orjson.dumps({"results": results(pages)}), media_type="application/json")

    uvicorn.run(app, port=int(port), loop="uvloop", http="httptools", log_level="warning")


def load_index(index_url: str, source: str) -> None:
    """Each page is stored, and its text can be searched."""
    import urllib3

    mapping = {"dynamic": False, "properties": {"text": {"type": "text"}}}
    urllib3.request("PUT", index_url, json={"mappings": mapping}, timeout=60)
    rows = _json_rows(source)
    while batch := list(islice(rows, BATCH)):
        for row in batch:
            row["text"] = row.get("text") or reader("html")(row["html"])
        _bulk(index_url, (({"index": {"_id": row["id"]}}, row) for row in batch))
    _post(f"{index_url}/_refresh")


def annotate(model: str, kind: str, index_url: str) -> None:
    classify = load(model, kind)
    for hits in scroll(index_url, kind):
        answers = classify([hit["_source"][kind] for hit in hits])
        actions = ({"update": {"_id": hit["_id"]}} for hit in hits)
        edits = ({"doc": {"result": {"category": c, "confidence": p}}} for c, p in answers)
        _bulk(index_url, zip(actions, edits, strict=True))
    _post(f"{index_url}/_refresh")


def scroll(index_url: str, field: str) -> Iterator[list[Row]]:
    query = {"size": BATCH, "sort": "_doc", "_source": [field]}
    found = _post(f"{index_url}/_search?scroll=1m", orjson.dumps(query))
    while hits := found["hits"]["hits"]:
        yield hits
        more = orjson.dumps({"scroll": "1m", "scroll_id": found["_scroll_id"]})
        found = _post(f"{index_url.rpartition('/')[0]}/_search/scroll", more)


def _bulk(index_url: str, pairs: Iterable[tuple[Row, Row]]) -> None:
    """In requests of about 5 MB, which a small heap can take."""
    body = bytearray()
    for action, document in pairs:
        if len(body) > 5e6:
            _post(f"{index_url}/_bulk?filter_path=errors", bytes(body))
            body.clear()
        body += b"%b\n%b\n" % (orjson.dumps(action), orjson.dumps(document))
    _post(f"{index_url}/_bulk?filter_path=errors", bytes(body))


def _post(url: str, body: bytes | None = None) -> Row:
    import urllib3

    headers = {"Content-Type": "application/json"}
    response = urllib3.request("POST", url, body=body, headers=headers, timeout=300)
    if response.status != 200:
        sys.exit(response.data.decode())
    return orjson.loads(response.data)


def _json_rows(source: str) -> Iterator[Row]:
    with Path(source).open("rb", buffering=2**20) as lines:
        yield from map(orjson.loads, lines)


def _warc_rows(source: str) -> Iterator[Row]:
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    for record in ArchiveIterator(source, WarcRecordType.response, fsspec_args=False):
        yield {"url": record.headers["WARC-Target-URI"], "html": record.reader.read()}


def _kind(row: Row) -> str:
    return "html" if "html" in row else "text"


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
