"""Times a small run on a worker, beside a working state of many targets. Linux only.

One page's rows are repeated under further keys. The run's source lists up to 200,000 of them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from hosts import Hosts

from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket
from webarc_dagster_tests.support.machines import Machine, table

FETCHED, MAX_LISTED = 300, 200_000


def swell(bucket, keys):
    """Gives the size of the working state."""
    segments = [path for path in bucket.objects if "/visits/state/" in path]
    lines = (line for path in segments for line in bucket.objects[path][0].splitlines(True))
    rows = dict(sorted(line.split(b" web:001\t") for line in lines if b" web:001\t" in line))
    keys = sorted(key.encode() + b"\t" for key in keys)
    data = b"".join(b"%s %s%s" % (name, key, rows[name]) for name in rows for key in keys)
    bucket.objects[segments[0].replace(".tsv", "0.tsv")] = (data, "")
    return len(data)


def measure(machine, bucket, urls, targets):
    machine.map(*urls)
    machine.fetch()
    listed = min(targets, MAX_LISTED)
    machine.map(*urls, *(f"{urls[0]}/{number}" for number in range(listed - FETCHED)))
    ours = [f"web:{number:03}" for number in range(FETCHED + 1, listed + 1)]
    size = swell(bucket, ours + [f"other:{number}" for number in range(targets - listed)])
    keys = [f"web:{number:03}" for number in range(1, FETCHED + 1)]
    fetch = [sys.executable, "-c", _MEASURED, "-C", machine.root, "fetch", *keys]
    started = time.perf_counter()
    peak = int(subprocess.check_output(fetch).split()[-2])
    seconds = time.perf_counter() - started
    print(f"{targets:>10,}{size / 1e6:>12,.0f}{seconds:>10.1f}{peak / 1000:>10,.0f}", flush=True)


# The usual measure would charge a child with the memory of this process.
_MEASURED = """
import atexit, runpy
atexit.register(lambda: print(*(it for it in open("/proc/self/status") if "VmHWM" in it)))
runpy.run_module("webarc_dagster", run_name="__main__")
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", type=int, nargs="*", default=[10_000, 100_000])
    sizes = parser.parse_args().targets
    print(f"{'targets':>10}{'state, MB':>12}{'wall s':>10}{'peak MB':>10}")
    for targets in sizes:
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Bucket()) as bucket,
            closing(Hosts(20)) as hosts,
        ):
            os.environ.update(DUMMY_CREDENTIALS, WEBARC_STATE_DIR=scratch, WEBARC_WORKER="1")
            os.environ.pop("DAGSTER_HOME", None)
            machine = Machine(Path(scratch, "project"), table("s3", None, bucket.endpoint))
            measure(machine, bucket, hosts.urls("w", FETCHED), targets)


if __name__ == "__main__":
    main()
