"""Discovering groups as a job, and accepting some of them under the user's names."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.grouping import given_labels, was_accepted
from classificoogle.engine.corpus.queries import WAITING
from classificoogle.jobs.running import JobContext, folder_of
from classificoogle.jobs.store import Job, JobStore
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows import discovery
from classificoogle.workflows.orders.placing import Json, Order, place

_GROUPS = ".groups.json"
_EXAMPLES = 5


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


def start_discovery(context: Context, corpus: str, groups: int | None, encoder: str | None) -> Job:
    discovery.check_enough_pages(corpus, context.corpus(corpus).count(WAITING), groups)
    return place(context, discover, corpus, {"groups": groups, "encoder": encoder})


def discover(context: JobContext, order: Order) -> Json:
    count, encoder = order.fields["groups"], order.fields["encoder"]
    sheet = context.folder / "groups.xlsx"
    found = discovery.discover(context, context.job.corpus, count, encoder, sheet)
    typical = list(map(found.typical_ids, found.groups))
    with atomic_write(context.folder / _GROUPS) as file:
        file.write(json.dumps(typical).encode())
    shown = [
        {
            "name": name,
            "terms": terms,
            "size": len(pages),
            "typical": len(ids),
            "examples": [{"id": p.id, "url": p.url, "title": p.title} for p in pages[:_EXAMPLES]],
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
    groups = _typical_ids(discovered)
    if not set(names) <= set(range(len(groups))):
        raise ClassificoogleError("bad_request", f"The groups are 0 to {len(groups) - 1}.")
    chosen = [(check_category(name), groups[at]) for at, name in names.items()]

    def prepare(folder: Path) -> None:
        (folder / _GROUPS).write_text(json.dumps(chosen))

    corpus = context.corpus(discovered.corpus).name
    if revision is not None:
        _check_unchanged(context, discovered, revision)
    fields = {"discovery": discovered.id, "revision": revision}
    return place(context, accept_groups, corpus, fields, prepare=prepare)


def accept_groups(context: JobContext, order: Order) -> Json:
    # Again, as two requests at once both pass. An interrupted job has changed the names itself.
    if (revision := order.fields.get("revision")) is not None and context.job.starts == 1:
        discovered = JobStore(context.engine).get(order.fields["discovery"])
        _check_unchanged(context, discovered, revision, context.job.id)
    groups = json.loads((order.work_folder / _GROUPS).read_bytes())
    done = discovery.accept_groups(context, context.job.corpus, groups, order.fields["discovery"])
    return {"labelled": done.labelled}


def _typical_ids(discovered: Job) -> list[list[str]]:
    try:
        groups: list[list[str]] = json.loads((folder_of(discovered.id) / _GROUPS).read_bytes())
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {discovered.id} has no groups on this machine."
        ) from error
    return groups


def _check_unchanged(context: Context, discovered: Job, revision: str, own_id: str = "") -> None:
    others = (job for job in JobStore(context.engine).unfinished() if job.id != own_id)
    running = (job for job in others if job.state == "running")
    if any(Order(job).fields.get("discovery") == discovered.id for job in running):
        raise ClassificoogleError(
            "label_changed", "These groups are being accepted just now. Try again in a moment."
        )
    if acceptance(context, discovered).revision != revision:
        raise ClassificoogleError(
            "label_changed",
            "The groups have been accepted or renamed meanwhile. Look at their present names, "
            "and accept again.",
        )
