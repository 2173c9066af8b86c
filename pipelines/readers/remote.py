"""Transcripts in a bucket. The endpoint, the region and the keys come from the usual AWS variables."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

PREFIX = "s3://"


def listing(uri: str) -> Iterator[tuple[str, int, int]]:
    """The address, size and time of each object under it."""
    from pyarrow.fs import FileSelector

    files, path = _files(), uri.removeprefix(PREFIX).rstrip("/")
    found = files.get_file_info(path)
    for entry in [found] if found.is_file else files.get_file_info(FileSelector(path, recursive=True)):
        if entry.is_file:
            yield PREFIX + entry.path, entry.size, entry.mtime_ns


def download(uri: str) -> BinaryIO:
    scratch = tempfile.TemporaryFile()  # noqa: SIM115  (the caller closes it)
    with _files().open_input_file(uri.removeprefix(PREFIX)) as source:
        shutil.copyfileobj(source, scratch, 8 << 20)
    scratch.seek(0)
    return scratch


def _files() -> Any:
    from pyarrow.fs import S3FileSystem

    return S3FileSystem(endpoint_override=os.environ.get("AWS_ENDPOINT_URL"))
