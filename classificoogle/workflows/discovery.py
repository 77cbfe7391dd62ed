"""Finding groups in pages that have no labels, and accepting some under the user's names."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.progress import counting
from classificoogle.domain.spellings import Spellings
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.grouping import given_labels, label_grouped, was_accepted
from classificoogle.engine.corpus.label_kind import require_categories
from classificoogle.engine.corpus.queries import WAITING
from classificoogle.engine.corpus.relabelling import apply_late_relabellings
from classificoogle.engine.corpus.review import FEWEST_TO_CHOOSE_FROM, is_in_random_sample
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.indexer.outputs.spool import check_table_file, plain_table
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.reading.cleaning import check_category, page_key
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows.relabelling import follow_labels, present_names

if TYPE_CHECKING:
    from classificoogle.exploration.groups import Group

_MOST_PAGES, _FEWEST_PAGES = 30_000, 4
# Of a group, its more typical half is labelled, and at least so many pages.
_FEWEST_LABELLED = 10
_GROUPS = ".groups.json"
_EXAMPLES = 5
SHEET, _COLUMNS = "groups.xlsx", ("id", "url", "title", "category")


class Discovery(NamedTuple):
    groups: "list[Group]"
    encoder: str | None
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        groups = [
            {"name": name, "terms": terms, "pages": [page.id for page in pages]}
            for name, terms, pages in self.groups
        ]
        return {"groups": groups, "encoder": self.encoder, "notes": self.notes}

    def typical_ids(self, group: "Group") -> list[str]:
        """The pages that accepting it labels. Its fringe is often on other subjects.

        Those that are to measure accuracy stay unlabelled, or only fringes would be left to do so.
        """
        is_large = sum(len(each.pages) for each in self.groups) > FEWEST_TO_CHOOSE_FROM
        pages = (p for p in group.pages if not (p.is_test or (is_large and is_in_random_sample(p))))
        return [page.id or "" for page in pages][
            : max(_FEWEST_LABELLED, (len(group.pages) + 1) // 2)
        ]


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


def discover(
    context: Context,
    name: str,
    groups: int | None = None,
    encoder: str | None = None,
    output: Path | None = None,
) -> Discovery:
    """Group the pages that wait for a label. `output` is a table with each page's group."""
    from classificoogle.exploration.groups import find_groups
    from classificoogle.exploration.subjects import read_subjects

    if output:
        check_table_file(output)
    require_categories(corpus := context.corpus(name), "Finding groups")
    keys = corpus.sample(_MOST_PAGES, WAITING)
    _check_enough_pages(name, len(keys), groups)
    pages = counting(corpus.pages(keys), context.progress, "Reading pages", len(keys))
    subjects = read_subjects(pages, context.progress, encoder)
    _check_enough_pages(name, len(subjects.pages), groups)
    found = find_groups(subjects, groups, context.progress)
    notes = list(subjects.notes)
    if (waiting := corpus.count(WAITING)) > len(keys):
        notes.append(f"Of {waiting:,} unlabelled pages, {len(keys):,} were drawn at random.")
    if groups and len(found) < groups:
        notes.append(f"The pages are too alike for more than {len(found)} groups.")
    if output:
        has_files = any(page.file for page in subjects.pages)
        with plain_table(output, _COLUMNS + ("file",) * has_files) as table:
            for group in found:
                for page in group.pages:
                    table.add(page.id, page.url, page.title, group.name, *[page.file] * has_files)
    return Discovery(found, subjects.encoder, notes)


def _check_enough_pages(corpus: str, pages: int, groups: int | None) -> None:
    if pages < (fewest := max(_FEWEST_PAGES, groups or 0)):
        raise ClassificoogleError(
            "too_few_pages",
            f"Grouping needs at least {fewest} usable pages without a label, and {corpus} has "
            f"{pages}.",
        )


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


def start_discovery(context: Context, corpus: str, groups: int | None, encoder: str | None) -> Job:
    require_categories(opened := context.corpus(corpus), "Finding groups")
    _check_enough_pages(corpus, opened.count(WAITING), groups)
    return start_job(context, Job("discover", corpus, {"groups": groups, "encoder": encoder}))


def propose_groups(context: JobContext, groups: int | None, encoder: str | None) -> Json:
    job = context.job
    found = discover(context, job.corpus, groups, encoder, job.folder / SHEET)
    typical = list(map(found.typical_ids, found.groups))
    with atomic_write(job.folder / _GROUPS) as file:
        file.write(json.dumps(typical).encode())
    shown = [
        {
            "name": name,
            "terms": terms,
            "size": len(pages),
            "typical": len(ids),
            "examples": [
                {"id": page.id, "url": page.url, "file": page.file, "title": page.title}
                for page in pages[:_EXAMPLES]
            ],
        }
        for (name, terms, pages), ids in zip(found.groups, typical, strict=True)
    ]
    return found.to_dict() | {"groups": shown}


def acceptance(context: Context, discovered: Job) -> Acceptance:
    """What a finished job's groups are called now. Their pages tell, so relabellings count."""
    groups, corpus = _typical_ids(discovered), context.corpus(discovered.corpus)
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
    _check_places(names, len(groups := _typical_ids(discovered)))
    chosen = [(check_category(name), groups[at]) for at, name in names.items()]

    def prepare(job: Job) -> None:
        (job.work_folder / _GROUPS).write_text(json.dumps(chosen))

    corpus = context.corpus(discovered.corpus).name
    _check_unchanged(context, discovered, revision)
    arguments = {"discovery": discovered.id, "revision": revision}
    job = Job("accept_groups", corpus, arguments, lock=f"accept_groups:{discovered.id}")
    return start_job(context, job, prepare)


def accept_chosen(context: JobContext, discovery: str, revision: str | None = None) -> Json:
    # Again, now that it has the lock. An interrupted run has changed the names itself.
    if revision and not context.is_resumed:
        _check_unchanged(context, context.store.get(discovery), revision)
    groups = json.loads((context.job.work_folder / _GROUPS).read_bytes())
    return {"labelled": accept_groups(context, context.job.corpus, groups, discovery).labelled}


def named_sheet(discovered: Job, names: Mapping[int, str]) -> bytes:
    """A finished job's workbook with `names`, as in `start_accepting`. Other groups have none."""
    from openpyxl import load_workbook

    _check_places(names, len(_typical_ids(discovered)))
    spelled = Spellings(())  # Names that accepting would merge are one here too.
    categories = {place: spelled(check_category(name)) for place, name in names.items()}
    with (
        closing(load_workbook(discovered.folder / SHEET, read_only=True)) as proposed,
        TemporaryDirectory() as folder,
    ):
        rows = proposed.worksheets[0].iter_rows(max_col=len(_COLUMNS) + 1, values_only=True)
        header = [str(name) for name in next(rows) if name]
        with plain_table(path := Path(folder, SHEET), header) as table:
            for place, group in enumerate((discovered.result or {})["groups"]):
                for row in islice(rows, group["size"]):
                    table.add(*row[:3], categories.get(place), *row[4 : len(header)])
        return path.read_bytes()


def _check_places(names: Mapping[int, str], groups: int) -> None:
    if not set(names) <= set(range(groups)):
        raise ClassificoogleError("bad_request", f"The groups are 0 to {groups - 1}.")


def _typical_ids(discovered: Job) -> list[list[str]]:
    try:
        groups: list[list[str]] = json.loads((discovered.folder / _GROUPS).read_bytes())
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {discovered.id} has no groups on this machine."
        ) from error
    return groups


def _check_unchanged(context: Context, discovered: Job, revision: str | None) -> None:
    if revision is not None and acceptance(context, discovered).revision != revision:
        raise ClassificoogleError(
            "label_changed",
            "The groups have been accepted or renamed meanwhile. Look at their present names, "
            "and accept again.",
        )
