"""macOS is played here by giving fcntl its F_FULLFSYNC."""

import errno
import fcntl
import os

import pytest

from curator.files import sync, write_atomically

FULL_SYNC = 51


@pytest.fixture
def flushed(monkeypatch):
    """The inodes. Each call fails, as it does on a network file system."""
    inodes = []

    def control(descriptor, command):
        assert command == FULL_SYNC
        inodes.append(os.fstat(descriptor).st_ino)
        raise OSError(errno.ENOTSUP, "not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    return inodes


def test_a_file_and_then_its_name_are_flushed(tmp_path, flushed):
    write_atomically(path := tmp_path / "file", b"data")
    assert (flushed, path.read_bytes()) == ([path.stat().st_ino, tmp_path.stat().st_ino], b"data")


def test_several_files_share_one_flush(tmp_path, flushed):
    (path := tmp_path / "file").touch()
    sync(path, tmp_path)
    assert flushed == [tmp_path.stat().st_ino]
