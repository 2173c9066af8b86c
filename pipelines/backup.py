"""A backup is a zip of the ledgers' rows as they are stored, so an encrypted store's stays encrypted."""

import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from curator import privacy
from curator.curator import Curator
from curator.errors import ByheartError
from curator.files import check_size, new_file
from curator.model import Batch, Entry
from curator.store.codec import Corrupt
from curator.store.vault import FORMAT, Label

_LARGEST_ROW = 1 << 30


class Contents(msgspec.Struct, frozen=True):
    label: Label
    entries: int
    batches: int


class Backup(msgspec.Struct, frozen=True):
    path: str
    entries: int
    encrypted: bool
    replaced: str | None = None


def back_up(curator: Curator, path: Path) -> Backup:
    store = curator.store
    if path.exists():
        raise ByheartError(f"{path} exists already.", "Name a new file.")
    store.require_local("Backing up")
    privacy.commit_off_record(store, curator.run("backup"))
    with new_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        with store.exclusive():
            if not (label := store.vault.label()):
                raise ByheartError("There is no store to back up.", "`byheart curate --auto` makes one.")
            counts = {"journal": 0, "archive": 0}
            for kind, name in (("journal", label.journal), ("archive", label.archive)):
                for counts[kind], data in store.vault.ledger(name).read(0):
                    archive.writestr(f"{kind}/{counts[kind]}", data)
        archive.writestr("contents.json", msgspec.json.encode(Contents(label, counts["journal"], counts["archive"])))
    return Backup(str(path), counts["journal"], label.sealing is not None)


def restore(curator: Curator, path: Path) -> Backup:
    """Every row is checked before anything is touched, and the store that it replaces is kept."""
    store = curator.store
    store.require_local("Restoring")
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(
                max((member.file_size for member in archive.infolist()), default=0), _LARGEST_ROW, f"A part of {path}"
            )
            contents = msgspec.json.decode(archive.read("contents.json"), type=Contents)
            if contents.label.format > FORMAT:
                raise ByheartError("The backup is from a newer byheart.", "Upgrade, then restore it.")
            codec = store.vault.codec(contents.label.sealing)

            def entries() -> Iterator[Entry]:
                return (codec.unpack(archive.read(f"journal/{n + 1}"), Entry) for n in range(contents.entries))

            def batches() -> Iterator[Batch]:
                return (codec.unpack(archive.read(f"archive/{n + 1}"), Batch) for n in range(contents.batches))

            if any(row.seq != n for rows in (entries(), batches()) for n, row in enumerate(rows, 1)):  # type: ignore[attr-defined]
                raise Corrupt("its rows are out of order")
            with store.writing():
                replaced = set_aside(curator)
                store.rewrite(contents.label.sealing, entries(), batches())
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        EOFError,
        NotImplementedError,
        msgspec.DecodeError,
        Corrupt,
    ) as error:
        raise ByheartError(f"{path} is not a whole backup: {error}.", "Nothing was changed. Try another one.") from None
    return Backup(str(path), contents.entries, contents.label.sealing is not None, replaced)


def set_aside(curator: Curator) -> str | None:
    if not curator.home.store.exists():
        return None
    return str(shutil.copytree(curator.home.store, curator.home.replaced / f"{curator.clock():%Y%m%dT%H%M%S%f}"))
