"""What the benchmarks share: run whole processes, take their time and memory, and print tables."""

import argparse
import gzip
import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

TEXTNB = str(Path(sys.executable).with_name("textnb"))
# Timings are of compiled bytecode, as users have it, and of the BLAS kernel that suits the processor.
_UNSET = ("PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in _UNSET}
CORPORA = [
    "20newsgroups", "ag_news", "banking77", "bbc_news", "ko_nsmc",
    "mr", "reuters_r8", "sms_spam", "trec_questions", "zh_waimai",
]  # fmt: skip


class Run(NamedTuple):
    seconds: float
    output: str


def arguments(description: str) -> argparse.Namespace:
    """Parse `--data`, `--work`, `--repeats`, and the names of the sections to run (all by default)."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sections", nargs="*")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public corpora")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "textnb-benchmarks"))
    parser.add_argument("--repeats", type=int, default=3, help="the best of this many runs is reported")
    parsed = parser.parse_args()
    parsed.work.mkdir(parents=True, exist_ok=True)
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
    return parsed


def run(*command: object, stdin: Path | None = None, stdout: Path | None = None, repeats: int = 1) -> Run:
    """Return the best wall time of a whole process. A run of over five seconds is not repeated."""
    best = _run_once(command, stdin, stdout, lambda _: None)
    for _ in range(repeats - 1 if best.seconds < 5 else 0):
        best = min(best, _run_once(command, stdin, stdout, lambda _: None))
    return best


def peak_megabytes(*command: object, stdin: Path | None = None, stdout: Path | None = None) -> float:
    """Return the most memory that a process and its workers held together. Shared pages count once."""
    peak = 0

    def watch(process: subprocess.Popen) -> None:
        nonlocal peak
        while process.returncode is None:
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_full_info().pss for p in [parent, *parent.children(recursive=True)]))
            time.sleep(0.01)

    _run_once(
        command, stdin, stdout, lambda process: threading.Thread(target=watch, args=[process], daemon=True).start()
    )
    return peak / 1e6


def _run_once(command, stdin, stdout, on_start) -> Run:
    with ExitStack() as files:
        source = files.enter_context(stdin.open("rb")) if stdin else subprocess.DEVNULL
        sink = files.enter_context(stdout.open("wb")) if stdout else subprocess.PIPE
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=source, stdout=sink, stderr=subprocess.PIPE, env=ENVIRONMENT
        )
        on_start(process)
        output, errors = process.communicate()
        seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"{command[:3]} failed:\n{errors.decode(errors='replace')[-2000:]}")
    return Run(seconds, (output or b"").decode(errors="replace"))


def python(code: str, *parameters: object) -> tuple[object, ...]:
    """Return the command that runs a script given as text."""
    return sys.executable, "-c", code, *parameters


def corpus(data: Path, name: str, split: str) -> tuple[list[str], list]:
    with gzip.open(data / "text" / name / f"{split}.jsonl.gz") as file:
        records = [json.loads(line) for line in file]
    return [record["text"] for record in records], [record["label"] for record in records]


def table(title: str, header: list[str], rows: list[list]) -> None:
    """Print a Markdown table."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
