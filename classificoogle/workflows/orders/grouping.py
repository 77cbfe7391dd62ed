"""Discovering groups as a job, and accepting some of them under the user's names."""

import json
from collections.abc import Mapping
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.queries import WAITING
from classificoogle.engine.jobs import Job
from classificoogle.reading.cleaning import check_category
from classificoogle.runtime.files import atomic_write
from classificoogle.workflows import discovery
from classificoogle.workflows.context import Context
from classificoogle.workflows.jobs import JobContext, folder_of
from classificoogle.workflows.orders.placing import Json, Order, place

_GROUPS = ".groups.json"
_EXAMPLES = 5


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


def start_accepting(context: Context, discovered: Job, names: Mapping[int, str]) -> Job:
    """`names` gives a category to some of a finished job's groups, by their place.

    The others lose the labels that accepting them earlier has given.
    """
    try:
        groups = json.loads((folder_of(discovered.id) / _GROUPS).read_bytes())
    except OSError as error:
        raise ClassificoogleError(
            "file_not_found", f"The job {discovered.id} has no groups on this machine."
        ) from error
    if not set(names) <= set(range(len(groups))):
        raise ClassificoogleError("bad_request", f"The groups are 0 to {len(groups) - 1}.")
    chosen = [(check_category(name), groups[at]) for at, name in names.items()]

    def prepare(folder: Path) -> None:
        (folder / _GROUPS).write_text(json.dumps(chosen))

    corpus = context.corpus(discovered.corpus).name
    return place(context, accept_groups, corpus, {"discovery": discovered.id}, prepare=prepare)


def accept_groups(context: JobContext, order: Order) -> Json:
    groups = json.loads((order.work_folder / _GROUPS).read_bytes())
    done = discovery.accept_groups(context, context.job.corpus, groups, order.fields["discovery"])
    return {"labelled": done.labelled}
