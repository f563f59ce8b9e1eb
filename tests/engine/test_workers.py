import subprocess
import sys

ABANDONED = """
import time
from textnb.engine import workers

for trial in range(25):
    with workers._pool(2, bytes) as pool:
        futures = [pool.submit(workers._run, 5_000_000) for _ in range(8)]
        futures[0].result()
        time.sleep(trial % 5 / 1000)
"""


def test_leaving_a_pool_while_large_results_are_being_sent_does_not_hang():
    done = subprocess.run([sys.executable, "-c", ABANDONED], capture_output=True, timeout=90)

    assert (done.returncode, done.stderr) == (0, b"")
