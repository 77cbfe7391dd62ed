"""Keeping an output out of its own input."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.formats.folder import is_saved_page
from classificoogle.indexer.sources.formats.shards import find_shards, would_read
from classificoogle.indexer.sources.streams import printable
from classificoogle.runtime.paths import as_path, is_link


class OverlapError(ClassificoogleError):
    pass


def check_no_overlap(
    inputs: Iterable[str | Path], output: Path, within: Sequence[Path] = ()
) -> None:
    """Refuse an output that would replace an input, or be read as a shard by the next run.

    `within` are the files that an output folder is to get.
    """
    place = output.resolve()
    for path in (as_path(each) for each in inputs if not is_link(each)):
        shards = find_shards(path)
        files = [shard.path for shard in shards.files] if shards else [path]
        is_page = is_saved_page(place, by_name_alone=True) and place.is_relative_to(path.resolve())
        if is_page or any(file.resolve().is_relative_to(place) for file in files):
            fault = "replace an input"
        elif shards and any(would_read(path, file) for file in (output, *within)):
            fault = "be read as input by the next run"
        else:
            continue
        raise OverlapError(
            "cannot_write",
            f"{printable(output)} and {printable(path)} overlap, so the output could {fault}. "
            "Name an output somewhere else.",
        )
