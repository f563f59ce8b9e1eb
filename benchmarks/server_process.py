"""Start a server for a benchmark, and stop it afterwards."""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from harness import ENVIRONMENT


@contextmanager
def listening(*command):
    """Yield a server's process and the port, or the path, that ends the first line of its log."""
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(map(str, command), stderr=log, env=ENVIRONMENT) as server,
    ):
        try:
            while "listening" not in (said := Path(log.name).read_text()):
                if server.poll() is not None:
                    sys.exit(f"{command[:3]} failed:\n{said}")
                time.sleep(0.05)
            place = said.splitlines()[0].split()[-1]
            yield psutil.Process(server.pid), int(place) if place.isdigit() else place
        finally:
            server.terminate()
