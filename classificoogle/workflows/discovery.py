"""Finding categories in pages that have no labels."""

import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.progress import counting
from classificoogle.engine.corpus.grouping import label_grouped
from classificoogle.engine.corpus.queries import WAITING
from classificoogle.engine.corpus.relabelling import catch_up
from classificoogle.engine.corpus.review import FEWEST_TO_CHOOSE_FROM, is_kept_for_measuring
from classificoogle.engine.corpus.store import CorpusSummary
from classificoogle.indexer.outputs.spool import check_table_file, plain_table
from classificoogle.reading.cleaning import check_category, page_key
from classificoogle.workflows.relabelling import follow_labels, present_names

if TYPE_CHECKING:
    from classificoogle.exploration.groups import Group

_MOST_PAGES, _FEWEST_PAGES = 30_000, 4
# Of a group, its more typical half is labelled, and at least so many pages.
_FEWEST_LABELLED = 10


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
        pages = (
            p for p in group.pages if not (p.is_test or (is_large and is_kept_for_measuring(p)))
        )
        return [page.id or "" for page in pages][
            : max(_FEWEST_LABELLED, (len(group.pages) + 1) // 2)
        ]


class Accepted(NamedTuple):
    labelled: int
    corpus: CorpusSummary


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
    corpus = context.corpus(name)
    keys = corpus.sample(_MOST_PAGES, WAITING)
    check_enough_pages(name, len(keys), groups)
    pages = counting(corpus.pages(keys), context.progress, "Reading pages", len(keys))
    subjects = read_subjects(pages, context.progress, encoder)
    check_enough_pages(name, len(subjects.pages), groups)
    found = find_groups(subjects, groups, context.progress)
    notes = list(subjects.notes)
    if (waiting := corpus.count(WAITING)) > len(keys):
        notes.append(f"Of {waiting:,} unlabelled pages, {len(keys):,} were drawn at random.")
    if groups and len(found) < groups:
        notes.append(f"The pages are too alike for more than {len(found)} groups.")
    if output:
        with plain_table(output, ("id", "url", "title", "category")) as table:
            for group in found:
                for page in group.pages:
                    table.add(page.id, page.url, page.title, group.name)
    return Discovery(found, subjects.encoder, notes)


def check_enough_pages(corpus: str, pages: int, groups: int | None) -> None:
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
    corpus = context.corpus(name)
    present_name = present_names(corpus)
    labels: dict[str, str] = {}
    for category, ids in groups:
        labels |= dict.fromkeys(ids, present_name(check_category(category)))
    context.commit()
    context.progress("Labelling pages")
    labelled = label_grouped(corpus, labels, discovery or secrets.token_hex(8))
    catch_up(corpus, ((page_key(page), Labels(label)) for page, label in labels.items()))
    follow_labels(context, corpus)
    return Accepted(labelled, corpus.summary())
