"""The types of arguments that name files."""

from pathlib import Path
from typing import Any

import click

from classificoogle.runtime.paths import as_path, is_remote


class PathOrUrl(click.Path):
    """A `Path`, on a disk or in object storage."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        path = as_path(value)
        if not is_remote(path):
            super().convert(value and str(path), param, ctx)
        elif self.exists and not path.exists():
            self.fail(f"There is no file or folder {path}.", param, ctx)
        elif not self.dir_okay and path.is_dir():
            self.fail(f"{path} is a folder.", param, ctx)
        return path


class PathOrGlob(PathOrUrl):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        from classificoogle.indexer.sources.formats.shards import matches

        path = as_path(value)
        return path if matches(path) else super().convert(value, param, ctx)
