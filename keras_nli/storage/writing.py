"""Writes files and folders so that they appear whole or not at all, and leave nothing behind."""

import errno
import fcntl
import json
import os
import re
import secrets
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_SCRATCH_NAME = re.compile(r"\.partial-[0-9a-f]+(-.*)?")
_LOCK_NAME = ".lock"
# Names of a file that this process has open already. The shell may have opened it to append.
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` once it is complete.

    A file replaces any earlier one, and keeps its permissions. For a folder, `path` must be free
    or empty. A symbolic link, a named pipe or a device is written through.
    """
    streams = is_stream(path)
    target = Path(os.path.realpath(path))
    try:
        with scratch_folder(None if streams else target.parent) as folder:
            scratch = folder / (path.name or target.name)
            yield scratch
            if streams:
                with scratch.open("rb") as content, path.open("ab") as stream:
                    shutil.copyfileobj(content, stream)
            else:
                _sync(scratch)
                copy_permissions(target, scratch)
                scratch.replace(target)
    except OSError as error:
        # A failed write names no file, or only the scratch one, which the user never sees.
        is_ours = ".partial-" in str(error.filename)
        if is_ours or (is_disk_full(error) and error.filename is None):
            raise OSError(error.errno, os.strerror(error.errno or 0), str(path)) from error
        raise


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yield a private folder in `parent`, or in the system's temporary folder, and then delete it.

    It is locked while in use. If this process is killed, the next to write there deletes it.
    """
    parent = parent or Path(tempfile.gettempdir())
    parent.mkdir(parents=True, exist_ok=True)
    remove_partial(parent)
    lock = None
    while lock is None:  # Until it is locked, another process may take a new folder for a leftover.
        folder = parent / f".partial-{secrets.token_hex(6)}"
        folder.mkdir(mode=0o700)
        with suppress(FileNotFoundError):
            lock = open_locked(folder / _LOCK_NAME)
    try:
        with lock:
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def scratch_for(owner: object) -> Path:
    """A temporary `scratch_folder` that lasts as long as `owner` does, or until exit."""
    stack = ExitStack()
    weakref.finalize(owner, stack.close)
    return stack.enter_context(scratch_folder())


def remove_partial(folder: Path) -> None:
    """Delete the scratch files and folders that this user's killed processes left in a folder."""
    for leftover in folder.glob(".partial-*"):
        with suppress(OSError):  # Another process may be deleting it too.
            found = leftover.lstat()
            if not _SCRATCH_NAME.fullmatch(leftover.name) or found.st_uid != os.getuid():
                continue
            if not stat.S_ISDIR(found.st_mode):
                leftover.unlink()
            elif lock := open_locked(leftover / _LOCK_NAME):
                with lock:
                    shutil.rmtree(leftover)


def open_locked(path: Path) -> IO[bytes] | None:
    """Open a file to read and append, locked until it is closed. None if another has the lock."""
    file = path.open("a+b")
    with suppress(BlockingIOError, FileNotFoundError):
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):  # No locks here.
                raise
        # Its last holder may have deleted it just before letting go.
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):
            return file
    file.close()
    return None


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which no file may replace."""
    if _DESCRIPTOR.fullmatch(str(path)):
        return True
    return path.exists() and not (path.is_file() or path.is_dir())


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the mode of `source`, if that exists, and its owner where that is allowed."""
    if not source.exists():
        return
    old = source.stat()
    with suppress(OSError):
        os.chown(target, -1, old.st_gid)
        os.chown(target, old.st_uid, -1)
    with suppress(OSError):  # Some file systems have no modes.
        target.chmod(stat.S_IMODE(old.st_mode))


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def _sync(path: Path) -> None:
    for written in filter(Path.is_file, [path, *path.rglob("*")]):
        with written.open("rb") as file:
            os.fsync(file.fileno())
