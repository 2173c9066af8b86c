"""A backup is a zip of the journal's and the archive's rows as they are stored, so an encrypted store's
stays encrypted.
"""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from curator.errors import ByheartError
from curator.files import check_size, new_file
from curator.lifecycle import privacy
from curator.model import Batch, Entry, Run
from curator.store.codec import Codec, Corrupt
from curator.store.folder import FORMAT, Header
from curator.store.journal import Contents
from curator.store.revisions import understood
from curator.store.store import Store
from curator.store.team import as_seen_by

T = TypeVar("T", Entry, Batch)

_LARGEST_ROW = 1 << 30
_BROKEN = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, msgspec.DecodeError, Corrupt)


class _Listing(msgspec.Struct, frozen=True):
    """contents.json. `author` is who made it, if it is of a team's store."""

    header: Header = msgspec.field(name="label")
    entries: int
    batches: int
    author: str = ""


class Backup(msgspec.Struct, frozen=True):
    path: str
    entries: int
    encrypted: bool
    replaced: str | None = None


def back_up(store: Store, path: Path) -> Backup:
    if path.exists():
        raise ByheartError(f"{path} exists already.", "Name a new file.")
    privacy.commit_off_record(store, Run.new("backup"))
    with new_file(path) as file, zipfile.ZipFile(file, "w") as zipped, store.folder.exclusive():
        contents, header = store.contents(), store.folder.header()
        if header is None:
            raise ByheartError("There is no store to back up.", "`byheart curate --auto` makes one.")
        counts = {"journal": 0, "archive": 0}
        for kind, rows in (("journal", contents.entries), ("archive", contents.batches)):
            for seq, data in store.folder.codec(contents.sealing).pack_rows(rows):
                zipped.writestr(f"{kind}/{seq}", data)
                counts[kind] = seq
        listing = _Listing(header, counts["journal"], counts["archive"], store.journal.author)
        zipped.writestr("contents.json", msgspec.json.encode(listing))
    return Backup(str(path), listing.entries, header.sealing is not None)


def restore(store: Store, path: Path) -> Backup:
    """Every row is checked before anything is touched, and the store that it replaces is kept."""
    try:
        with zipfile.ZipFile(path) as zipped:
            largest = max((member.file_size for member in zipped.infolist()), default=0)
            check_size(largest, _LARGEST_ROW, f"A part of {path}")
            listing = msgspec.json.decode(zipped.read("contents.json"), type=_Listing)
            if listing.header.format > FORMAT:
                raise ByheartError("The backup is from a newer byheart.", "Upgrade, then restore it.")
            checked = _contents(zipped, listing, store)
            for rows in (checked.entries, checked.batches):
                for _ in rows:
                    pass
            with store.journal.writing():
                last = store.refresh().seq if store.journal.author else None
                replaced = set_aside(store)
                store.journal.rewrite(_contents(zipped, listing, store), last)
    except _BROKEN as error:
        raise ByheartError(f"{path} is not a whole backup: {error}.", "Nothing was changed. Try another one.") from None
    return Backup(str(path), listing.entries, listing.header.sealing is not None, replaced)


def set_aside(store: Store) -> str | None:
    """A copy of the folder, which may be damaged. Of a store in a bucket, a backup."""
    place = store.home.replaced / f"{store.clock():%Y%m%dT%H%M%S%f}"
    if store.journal.author:
        place.parent.mkdir(mode=0o700, exist_ok=True)
        return back_up(store, place.with_suffix(".zip")).path
    return str(shutil.copytree(store.home.store, place)) if store.home.store.exists() else None


def _contents(zipped: zipfile.ZipFile, listing: _Listing, store: Store) -> Contents:
    """One person's entries become this member's in a bucket.

    Out of a bucket, others' private records are left behind.
    """
    codec, member = store.folder.codec(listing.header.sealing), store.journal.author
    entries: Iterator[Entry] = map(understood, _rows(zipped, codec, Entry, count=listing.entries))
    if member:
        entries = (replace(entry, author=entry.author or member) for entry in entries)
    else:
        entries = (as_seen_by(listing.author, entry) if entry.author else entry for entry in entries)
    return Contents(listing.header.sealing, entries, _rows(zipped, codec, Batch, count=listing.batches))


def _rows(zipped: zipfile.ZipFile, codec: Codec, kind: type[T], *, count: int) -> Iterator[T]:
    for seq in range(1, count + 1):
        row = codec.unpack(zipped.read(f"{'journal' if kind is Entry else 'archive'}/{seq}"), kind)
        if row.seq != seq:
            raise Corrupt("its rows are out of order")
        yield row
