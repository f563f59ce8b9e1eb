"""Choose where the work runs: in processes on this machine, or on a cluster."""

from __future__ import annotations

from typing import Any

from textnb.engine.workers import Processes, Progress, Workers
from textnb.errors import SettingError
from textnb.util.threads import cores


def make_workers(jobs: int | None = None, scheduler: Any = None, progress: Progress | None = None) -> Workers:
    if jobs is not None and jobs < 1:
        raise SettingError(f"jobs must be 1 or more, not {jobs}")
    progress = progress or (lambda data: data.parts())
    if scheduler is not None:
        from textnb.engine.cluster import Cluster

        return Cluster(scheduler, progress)
    return Processes(jobs or cores(), jobs or cores(), progress)
