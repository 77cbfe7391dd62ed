"""Compressing a file as its name says."""

import bz2
import lzma
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from zlib_ng.gzip_ng import GzipNGFile

from classificoogle.runtime.zstd import zstd

COMPRESSORS: dict[str, Callable[[BinaryIO], AbstractContextManager[Any]]] = {
    ".gz": lambda file: GzipNGFile("", "wb", 6, file),  # type: ignore[no-untyped-call]
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=2),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".zst": lambda file: zstd.ZstdFile(
        file, "wb", options={zstd.CompressionParameter.checksum_flag: 1}
    ),
}


def compressed(file: BinaryIO, path: Path) -> AbstractContextManager[Any]:
    return COMPRESSORS.get(path.suffix.lower(), nullcontext)(file)
