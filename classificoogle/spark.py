"""Classifying a Spark DataFrame."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import some_of
from classificoogle.domain.page import Page
from classificoogle.indexer.outputs.table import Layout, giving_way
from classificoogle.indexer.sources.records.columns import (
    CONTENT_NAMES,
    NAMES,
    TITLE_NAMES,
    is_text_name,
    plain_name,
)
from classificoogle.methods.model import Model, Options
from classificoogle.methods.registry import load_model
from classificoogle.reading.containers import page_of
from classificoogle.reading.limits import MAX_PAGE_BYTES, check_size
from classificoogle.workflows.classifying.page import Classifier, Rule
from classificoogle.workflows.classifying.pipelines import (
    ModelOrFile,
    PackedModel,
    Rules,
    TravellingModel,
    as_model,
    opened,
    rows_of,
    rules_to_keep,
)

try:
    import pyarrow as pa
    from pyspark.errors import AnalysisException
    from pyspark.sql import Column, DataFrame, SparkSession, functions, types

    from classificoogle.indexer.outputs.parquet import result_type
except ImportError as error:
    raise ImportError(f'{error}. In the checkout, run: pip install ".[spark]"') from error

__all__ = ["classify"]

_RESULTS = (
    *("category", "confidence", "uncertain", "error", "scores", "evidence"),
    *("uncertain_because", "categories", "reliable_category"),
)
_SCORE_RESULTS = ("score", "uncertain", "error", "evidence", "uncertain_because")
_KEPT = "kept"
_READABLE = (types.StringType, types.BinaryType, types.NullType)
# A page's "domain" is not its address.
_USUAL_NAMES = {
    "html": NAMES["html"],
    "text": NAMES["text"],
    "title": (TITLE_NAMES,),
    "url": NAMES["url"][:-1],
}
_BESIDE_PAGE = ("title", "url")
# By session: the checksums of the models that Spark Connect has been sent.
_uploaded: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


def classify(
    frame: DataFrame,
    model: ModelOrFile,
    *,
    html_column: str | Column | None = None,
    text_column: str | Column | None = None,
    title_column: str | Column | None = None,
    url_column: str | Column | None = None,
    top: int | None = None,
    explain: bool = False,
    strictness: float | None = None,
    keep: Rules = None,
    min_score: float | None = None,
    prefix: str = "",
) -> DataFrame:
    """The frame with the result columns after its own. A page that fails has a code in `error`.

    `model` is a model, or a file that the driver can read. A column is a name, a dotted path or an
    expression; None leaves it to be found, and "" means none. URLs are never fetched. `keep`, as
    `CATEGORY` or `CATEGORY:MIN`, leaves only the rows that pass, as `min_score` does with a model
    of scores. `prefix` goes before our names.

    Raises `ClassificoogleError`, such as `bad_columns`, before any job runs.
    """
    if not hasattr(frame, "sparkSession"):
        raise ClassificoogleError(
            "bad_request",
            f"frame must be a Spark DataFrame, not {type(frame).__module__}.{type(frame).__name__}."
            " For pandas or Arrow, use the model's classify_many.",
        )
    model = as_model(model)
    chosen = {"html": html_column, "text": text_column, "title": title_column, "url": url_column}
    inputs = _inputs(frame, chosen)
    info = model.info
    layout = Layout(
        depth=model.taxonomy.depth, has_ids=bool(info.ids), gives_scores=info.gives_scores
    )
    options, rules = model.options(top, explain, strictness), rules_to_keep(keep, min_score, model)
    step = _Step(
        _send(PackedModel(model), frame.sparkSession),
        options,
        rules,
        layout,
        {
            role: isinstance(_type_of(frame, each), types.BinaryType)
            for role, each in inputs.items()
        },
    )
    # As bytes, since a Spark string may hold invalid UTF-8. One past the limit shows a page's size.
    cut = (each.cast("binary").substr(1, MAX_PAGE_BYTES + 1) for each in inputs.values())
    names = [giving_way(prefix + field.name, frame.columns) for field in step.row_type]
    # Expanded by a generator, or the optimizer would classify again for a later filter on a result.
    results = functions.inline(functions.array(step.as_udf()(*cut))).alias(*names)
    labelled = frame.select("*", results)
    return labelled.where(_named(names[-1])).drop(_named(names[-1])) if step.rules else labelled


def _inputs(frame: DataFrame, chosen: dict[str, str | Column | None]) -> dict[str, Column]:
    """By role. Only these go to Python, so the user's columns are never converted."""
    choices = {r: c for r, c in chosen.items() if not (c is None or (isinstance(c, str) and not c))}
    open_roles = _BESIDE_PAGE if choices.keys() - _BESIDE_PAGE else chosen
    readable = [field.name for field in frame.schema if isinstance(field.dataType, _READABLE)]
    unchosen = [name for name in readable if name not in map(str, choices.values())]
    for role in open_roles:
        if chosen[role] is None and (name := _usual_column(role, unchosen)):
            choices[role] = name
    inputs = {role: _chosen_column(frame, choice, role) for role, choice in choices.items()}
    if inputs.keys() - _BESIDE_PAGE:
        return inputs
    for name in readable:
        if is_text_name(name) or plain_name(name) in CONTENT_NAMES:
            # HTML or text, as each value looks.
            return inputs | {"page": _chosen_column(frame, name, "html")}
    raise ClassificoogleError(
        "bad_columns",
        f"The frame has no column of pages among {some_of(frame.columns, 20)}. Name it with "
        "html_column or text_column. URLs are not fetched.",
    )


def _usual_column(role: str, present: list[str]) -> str | None:
    plain = {plain_name(name): name for name in reversed(present)}
    usual = (name for rank in _USUAL_NAMES[role] for name in rank if name in plain)
    return next((name if name in present else plain[name] for name in usual), None)


def _chosen_column(frame: DataFrame, choice: str | Column, role: str) -> Column:
    column = choice
    try:
        if isinstance(column, str):
            column = _named(column) if column in frame.columns else functions.col(column)
        kind = _type_of(frame, column)
    except (AnalysisException, TypeError) as error:
        raise ClassificoogleError(
            "bad_columns",
            f"{role}_column must name one column, and {choice!r:.200} does not. The frame has "
            f"{some_of(frame.columns, 20)}.",
        ) from error
    if not isinstance(kind, _READABLE):
        raise ClassificoogleError(
            "bad_columns",
            f"{role}_column takes string or binary: {choice!r:.200} is {kind.simpleString()}.",
        )
    return column


def _named(name: str) -> Column:
    return functions.col(f"`{name.replace('`', '``')}`")


def _type_of(frame: DataFrame, column: Column) -> types.DataType:
    return frame.select(column).schema[0].dataType


class _Broadcast(NamedTuple):
    checksum: str
    variable: Any

    def load(self) -> Model:
        packed: PackedModel = self.variable.value
        return packed.load()


class _Artifact(NamedTuple):
    checksum: str

    @property
    def file_name(self) -> str:
        return f"classificoogle-{self.checksum}.model"

    def load(self) -> Model:
        from pyspark import SparkFiles

        return load_model(SparkFiles.get(self.file_name))


def _send(model: PackedModel, session: Any) -> TravellingModel:
    """Apart from the UDF, which Spark Connect must fit into one message of at most 128 MB.

    Connect has no broadcast variables, and classic Spark 3.5 no artifacts.
    """
    if isinstance(session, SparkSession):
        return _Broadcast(model.checksum, session.sparkContext.broadcast(model))
    artifact, uploaded = _Artifact(model.checksum), _uploaded.setdefault(session, set())
    if model.checksum not in uploaded:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, artifact.file_name)).write_bytes(model.content)
            session.addArtifacts(str(path), file=True)
        uploaded.add(model.checksum)
    return artifact


@dataclass(frozen=True)
class _Step:
    """What the executors run. They need none of the driver's files."""

    model: TravellingModel
    options: Options
    rules: Sequence[Rule]
    layout: Layout
    # By role, in the order of the arguments.
    is_binary: dict[str, bool]

    @property
    def row_type(self) -> Any:
        wanted = {"scores": self.options.top, "evidence": self.options.explain}
        results = _SCORE_RESULTS if self.layout.gives_scores else _RESULTS
        names = (*results, *self.layout.id_names, *self.layout.tiers)
        fields = {name: result_type(name) for name in names if wanted.get(name, True)}
        return pa.struct(fields | ({_KEPT: pa.bool_()} if self.rules else {}))

    def as_udf(self) -> Any:
        from pyspark.sql.pandas.types import from_arrow_type

        def classificoogle(*columns):  # type: ignore[no-untyped-def]  # Spark would read the hints.
            return pa.array(self.rows((cell.as_py() for cell in each) for each in columns), kind)

        def classificoogle_before_spark_4_1(*columns):  # type: ignore[no-untyped-def]
            import pandas

            cells = [[row.get(field.name) for field in kind] for row in self.rows(columns)]
            return pandas.DataFrame(cells, columns=[field.name for field in kind], dtype=object)

        kind = self.row_type
        if hasattr(functions, "arrow_udf"):
            return functions.arrow_udf(classificoogle, from_arrow_type(kind))
        return functions.pandas_udf(classificoogle_before_spark_4_1, from_arrow_type(kind))

    def rows(self, columns: Iterable[Iterable[bytes | None]]) -> list[dict[str, Any]]:
        top, explain, strictness = self.options.top, self.options.explain, self.options.strictness
        classifier = Classifier(opened(self.model), top or 1, explain, strictness, self.rules)
        pages = map(self._page, zip(*columns, strict=True))
        return rows_of(pages, classifier, self.layout.tiers)

    def _page(self, cells: Sequence[bytes | None]) -> Page | ClassificoogleError:
        row = {role: cell for role, cell in zip(self.is_binary, cells, strict=True) if cell}
        html = row.get("html", b"")
        try:
            check_size(len(html if html.strip() else row.get("text") or row.get("page") or html))
        except ClassificoogleError as error:
            return error
        return page_of({role: self._decoded(cell, role) for role, cell in row.items()})

    def _decoded(self, cell: bytes, role: str) -> bytes | str:
        """HTML stays bytes unless it is known to be decoded, so that its own charset counts."""
        if role in ("text", *_BESIDE_PAGE):
            return cell.decode(errors="replace")
        try:
            return cell if self.is_binary[role] else cell.decode()
        except UnicodeDecodeError:
            return cell
