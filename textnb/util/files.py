"""Change a file so that readers never see half of it and writers do not lose each other's work."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

AnyPath = str | os.PathLike[str]
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


@contextmanager
def replacing(path: AnyPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path`, with its owner and permissions, only once completely written."""
    if _is_stream(Path(path)):
        with _blaming(path), Path(path).open("ab") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.part")
    old = target.stat() if target.exists() else None
    with _blaming(path, draft):
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old or private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                if old:
                    _copy_access(old, descriptor)
                yield file
                file.flush()
                os.fsync(descriptor)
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
    with nullcontext() if target in held else _lock(path, target):
        token = _held.set((*held, target))
        try:
            yield
        finally:
            _held.reset(token)


@contextmanager
def _lock(path: AnyPath, target: Path) -> Iterator[None]:
    """Lock the file, or its folder until it exists, so that nothing is left behind."""
    import fcntl

    while True:
        holder = target if target.is_file() else target.parent
        with _blaming(path, holder):
            # NFS locks only a file that is open for writing.
            descriptor = os.open(holder, os.O_RDWR if holder == target and os.access(holder, os.W_OK) else os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The writer that we waited for has replaced or created the file, unless this still holds.
            if os.path.samestat(os.fstat(descriptor), (target if target.is_file() else target.parent).stat()):
                yield
                return
        finally:
            os.close(descriptor)


def _copy_access(old: os.stat_result, descriptor: int) -> None:
    for owner in (old.st_uid, -1):  # Only root may give a file away, but a member can keep its group.
        with suppress(PermissionError):
            os.fchown(descriptor, owner, old.st_gid)
            break
    os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


@contextmanager
def _blaming(path: AnyPath, stand_in: Path | None = None) -> Iterator[None]:
    """Make errors name the file that the user asked for."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename) == str(stand_in):
            error.filename = os.fspath(path)
            del error.filename2
        raise
