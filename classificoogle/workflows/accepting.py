"""Accepting groups that `discovery` found, under the user's names."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.spellings import Spellings
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.grouping import given_labels, label_grouped, was_accepted
from classificoogle.engine.corpus.label_kind import require_categories
from classificoogle.engine.corpus.relabelling import apply_late_relabellings
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.indexer.outputs.spool import plain_table
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.reading.cleaning import check_category, page_key
from classificoogle.workflows.discovery import COLUMNS, SHEET, proposed_ids
from classificoogle.workflows.relabelling import follow_labels, present_names

# In a job's work folder.
_CHOSEN = ".groups.json"


class Accepted(NamedTuple):
    labelled: int
    corpus: CorpusSummary


class AcceptedGroup(NamedTuple):
    name: str | None
    # So many of its typical pages have that name, or no label.
    pages: int


class Acceptance(NamedTuple):
    groups: list[AcceptedGroup]
    is_accepted: bool

    @property
    def revision(self) -> str:
        names = json.dumps([self.is_accepted, *(group.name for group in self.groups)])
        return hashlib.blake2b(names.encode(), digest_size=8).hexdigest()


def accept_groups(
    context: Context, name: str, groups: Iterable[tuple[str, list[str]]], discovery: str = ""
) -> Accepted:
    """Each group is a category and the ids of the pages that get it. Equal names merge.

    What was accepted of the `discovery` with this id before is taken back.
    """
    require_categories(corpus := context.corpus(name), "Accepting groups")
    present_name = present_names(corpus)
    labels: dict[str, str] = {}
    for category, ids in groups:
        labels |= dict.fromkeys(ids, present_name(check_category(category)))
    context.commit()
    context.progress("Labelling pages")
    labelled = label_grouped(corpus, labels, discovery or secrets.token_hex(8))
    apply_late_relabellings(
        corpus, ((page_key(page), Labels(label)) for page, label in labels.items())
    )
    follow_labels(context, corpus)
    return Accepted(labelled, corpus.summary())


def acceptance(context: Context, discovered: Job) -> Acceptance:
    """What a finished job's groups are called now. Their pages tell, so relabellings count."""
    groups, corpus = proposed_ids(discovered), context.corpus(discovered.corpus)
    given = given_labels(corpus, discovered.id)
    labels = ([given[page] for page in ids if page in given] for ids in groups)
    named = [AcceptedGroup(next(filter(None, each), None), len(each)) for each in labels]
    return Acceptance(named, was_accepted(corpus, discovered.id))


def start_accepting(
    context: Context, discovered: Job, names: Mapping[int, str], revision: str | None = None
) -> Job:
    """`names` gives a category to some of a finished job's groups, by their place.

    The others lose the labels that accepting them earlier has given. With the `revision` of the
    `acceptance` that the person saw, it is refused if that has changed since.
    """
    _check_places(names, len(groups := proposed_ids(discovered)))
    chosen = [(check_category(name), groups[at]) for at, name in names.items()]

    def prepare(job: Job) -> None:
        (job.work_folder / _CHOSEN).write_text(json.dumps(chosen))

    corpus = context.corpus(discovered.corpus).name
    _check_unchanged(context, discovered, revision)
    arguments = {"discovery": discovered.id, "revision": revision}
    job = Job("accept_groups", corpus, arguments, lock=f"accept_groups:{discovered.id}")
    return start_job(context, job, prepare)


def accept_chosen(context: JobContext, discovery: str, revision: str | None = None) -> Json:
    # Again, now that it has the lock. An interrupted run has changed the names itself.
    if revision and not context.is_resumed:
        _check_unchanged(context, context.store.get(discovery), revision)
    groups = json.loads((context.job.work_folder / _CHOSEN).read_bytes())
    return {"labelled": accept_groups(context, context.job.corpus, groups, discovery).labelled}


def named_sheet(discovered: Job, names: Mapping[int, str]) -> bytes:
    """A finished job's workbook with `names`, as in `start_accepting`. Other groups have none."""
    from openpyxl import load_workbook

    _check_places(names, len(proposed_ids(discovered)))
    spelled = Spellings(())  # Names that accepting would merge are one here too.
    categories = {place: spelled(check_category(name)) for place, name in names.items()}
    with (
        closing(load_workbook(discovered.folder / SHEET, read_only=True)) as proposed,
        TemporaryDirectory() as folder,
    ):
        rows = proposed.worksheets[0].iter_rows(max_col=len(COLUMNS) + 1, values_only=True)
        header = [str(name) for name in next(rows) if name]
        with plain_table(path := Path(folder, SHEET), header) as table:
            for place, group in enumerate((discovered.result or {})["groups"]):
                for row in islice(rows, group["size"]):
                    table.add(*row[:3], categories.get(place), *row[4 : len(header)])
        return path.read_bytes()


def _check_places(names: Mapping[int, str], groups: int) -> None:
    if not set(names) <= set(range(groups)):
        raise ClassificoogleError("bad_request", f"The groups are 0 to {groups - 1}.")


def _check_unchanged(context: Context, discovered: Job, revision: str | None) -> None:
    if revision is not None and acceptance(context, discovered).revision != revision:
        raise ClassificoogleError(
            "label_changed",
            "The groups have been accepted or renamed meanwhile. Look at their present names, "
            "and accept again.",
        )
