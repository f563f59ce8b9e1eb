"""Change a file so that readers never see half of it and writers do not lose each other's work."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

AnyPath = str | os.PathLike[str]
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_temporary: set[tuple[int, Path]] = set()  # with the process that made each, as a forked one inherits this
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


class FileVersion(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int


def version_of(path: Path) -> FileVersion | None:
    """Return what differs whenever the file has been written or replaced; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return FileVersion(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@contextmanager
def replacing(path: AnyPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, with its owner and permissions, only once completely written."""
    if _is_stream(Path(path)):
        with _errors_naming(path), Path(path).open("ab") as file:
            yield file
        return
    target = Path(path).resolve()
    check_writable(path)
    draft = _hidden_beside(target, f"{os.urandom(6).hex()}.part")
    old = target.stat() if target.exists() else None
    with _errors_naming(path, draft), _removing(draft):
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old or private else 0o666)) as file:
            if old:
                _copy_access(old, file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced. Nor may the file that the shell has put behind /dev/stdout."""
    return str(path).startswith(_DESCRIPTORS) or (path.exists() and not path.is_file())


@contextmanager
def locked(path: AnyPath) -> Iterator[None]:
    """Wait for other writers, unless this thread already has the lock."""
    target = Path(path).resolve()
    held = _held.get()
    with nullcontext() if target in held or _is_stream(Path(path)) else _lock(path, target):
        token = _held.set((*held, target))
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def _lock(path: AnyPath, target: Path) -> Iterator[None]:
    """Lock a hidden file beside the target, since the target itself is about to be replaced."""
    from filelock import FileLock, UnixFileLock

    check_writable(path)
    marker = _hidden_beside(target, "lock")
    on_unix = FileLock is UnixFileLock
    lock = FileLock(marker, mode=0o666) if on_unix else FileLock(marker)  # Other accounts must be able to wait for it.
    with _errors_naming(path, marker):
        lock.acquire(poll_interval=0.01)
    try:
        # A waiting writer sees that its file is gone, and makes a new one. Other kinds of lock remove their own.
        with _removing(marker) if on_unix else nullcontext():
            yield
    finally:
        lock.release()


@contextmanager
def _removing(path: Path) -> Iterator[None]:
    entry = os.getpid(), path
    _temporary.add(entry)
    try:
        yield
    finally:
        _temporary.discard(entry)
        path.unlink(missing_ok=True)


def remove_temporary_files() -> None:
    """Remove the drafts and locks of this process, which is about to end without unwinding."""
    for process, path in list(_temporary):
        if process == os.getpid():
            with suppress(OSError):
                path.unlink()


def _hidden_beside(target: Path, suffix: str) -> Path:
    stem = os.fsencode(target.name)[:230].decode(errors="ignore")  # A name has 255 bytes at most.
    return target.with_name(f".{stem}.{suffix}")


def check_writable(path: AnyPath) -> None:
    """Raise OSError unless the file may be made or replaced. Renaming alone would replace one that is read-only."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(errno.EACCES, "its folder cannot be written to", os.fspath(path))
    if target.exists() and not (target.stat().st_mode & _WRITABLE and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only; make it writable, or use a copy", os.fspath(path))


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    if not hasattr(os, "fchown"):
        return  # On Windows, a new file has the access rules of its folder.
    for owner in (old.st_uid, -1):  # Only root may give a file away, but a member of its group can keep the group.
        with suppress(PermissionError):
            os.fchown(descriptor, owner, old.st_gid)
            break
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


@contextmanager
def _errors_naming(path: AnyPath, hidden: Path | None = None) -> Iterator[None]:
    """Make errors name the file that the user asked for, and not the hidden one beside it."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename) == str(hidden):
            error.filename = os.fspath(path)
            del error.filename2
        raise
