"""Finding groups in pages that have no labels."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.progress import counting
from classificoogle.engine.connection.client import Json
from classificoogle.engine.corpus.label_kind import require_categories
from classificoogle.engine.corpus.queries import WAITING
from classificoogle.engine.corpus.review import FEWEST_TO_CHOOSE_FROM, is_in_random_sample
from classificoogle.indexer.outputs.spool import check_table_file, plain_table
from classificoogle.jobs.control import start_job
from classificoogle.jobs.record import Job
from classificoogle.jobs.running import JobContext
from classificoogle.runtime.files import atomic_write

if TYPE_CHECKING:
    from classificoogle.exploration.groups import Group

_MOST_PAGES, _FEWEST_PAGES = 30_000, 4
# Of a group, its more typical half is labelled, and at least so many pages.
_FEWEST_LABELLED = 10
_GROUPS = ".groups.json"
_EXAMPLES = 5
SHEET, COLUMNS = "groups.xlsx", ("id", "url", "title", "category")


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
        with plain_table(output, COLUMNS + ("file",) * has_files) as table:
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


def proposed_ids(discovered: Job) -> list[list[str]]:
    """The `typical_ids` of each group of a finished job."""
    try:
        groups: list[list[str]] = json.loads((discovered.folder / _GROUPS).read_bytes())
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {discovered.id} has no groups on this machine."
        ) from error
    return groups
