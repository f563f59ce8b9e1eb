"""Change a file so that readers never see half of it and writers do not lose each other's work."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import BinaryIO

AnyPath = str | os.PathLike[str]
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def replacing(path: AnyPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, with its owner and permissions, only once completely written."""
    if _is_stream(Path(path)):
        with _errors_naming(path), Path(path).open("ab") as file:
            yield file
        return
    target = Path(path).resolve()
    _check_writable(path, target)
    draft = _hidden_beside(target, f"{os.urandom(6).hex()}.part")
    old = target.stat() if target.exists() else None
    with _errors_naming(path, draft):
        try:
            with open(draft, "xb", opener=partial(os.open, mode=0o600 if old or private else 0o666)) as file:
                if old:
                    _copy_access(old, file.fileno())
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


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

    _check_writable(path, target)
    marker = _hidden_beside(target, "lock")
    lock = FileLock(marker, mode=0o666)  # Another account that may write the model has to be able to wait for it.
    with _errors_naming(path, marker):
        lock.acquire(poll_interval=0.01)
    try:
        yield
    finally:
        if isinstance(lock, UnixFileLock):  # The other kinds remove their own files.
            marker.unlink(missing_ok=True)  # A waiting writer sees that its file is gone, and makes a new one.
        lock.release()


def _hidden_beside(target: Path, suffix: str) -> Path:
    return target.with_name(f".{target.name[:50]}.{suffix}")  # A name has 255 bytes at most.


def _check_writable(path: AnyPath, target: Path) -> None:
    """Renaming over a file needs no permission to write to it, so that is checked here, and for root too."""
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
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
