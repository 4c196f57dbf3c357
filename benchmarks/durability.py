"""Kills runs at random moments, and fails each of a run's store calls in turn, on every store.

After each mishap the archive must verify and have lost nothing, and a rerun must end as a clean
run does. Not for Windows.
"""

import argparse
import os
import random
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

from webarc_dagster_tests.archive.trials import S3_FAULTS, Trials
from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket, share_boto_models
from webarc_dagster_tests.support.loopback import Site

Mishap = tuple[str, Callable[[], object]]


def kills(trials: Trials, number: int, chance: random.Random) -> Iterator[Mishap]:
    def kill() -> None:
        while not trials.kill(chance.randrange(trials.steps), chance.uniform(0, 0.01)):
            pass  # The run ended first.

    return (("SIGKILL", kill) for _ in range(number))


def failures(trials: Trials, every: int) -> Iterator[Mishap]:
    if trials.backend != "s3":
        steps = range(0, trials.steps, every)
        return (("full disk", partial(trials.fill_disk, step)) for step in steps)
    cases = product(S3_FAULTS, range(0, trials.requests, every))
    return ((fault, partial(trials.break_bucket, request, fault)) for fault, request in cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="shared among the stores")
    parser.add_argument("--every", type=int, default=1, help="fail only each nth call; 0 for none")
    parser.add_argument("--stores", nargs="+", default=["local", "git", "s3"])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, tried, failed = random.Random(options.seed), Counter(), Counter()
    share_boto_models()
    cases = list(product(options.stores, (False, True)))
    for number, (backend, is_first) in enumerate(cases):
        with (
            tempfile.TemporaryDirectory() as scratch,
            closing(Site()) as site,
            closing(Bucket()) as bucket,
        ):
            os.environ.update(DUMMY_CREDENTIALS, WEBARC_STATE_DIR=f"{scratch}/state")
            trials = Trials(backend, Path(scratch), site, bucket, is_first=is_first)
            mishaps = list(kills(trials, len(range(number, options.kills, len(cases))), chance))
            if options.every and not is_first:
                mishaps += failures(trials, options.every)
            for name, mishap in mishaps:
                tried[backend, name] += 1
                try:
                    mishap()
                except Exception:
                    failed[backend, name] += 1
                    traceback.print_exc()
                print(".", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    for (backend, name), number in tried.items():
        print(f"{backend:<7}{name:<15}{number - failed[backend, name]:>4} of {number} held")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
