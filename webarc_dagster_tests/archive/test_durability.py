"""A seeded few of the trials that benchmarks/durability.py runs in full."""

import random

import pytest

from webarc_dagster_tests.archive.trials import S3_FAULTS, Trials


@pytest.mark.parametrize("backend", ["local", "git", "s3"])
def test_a_run_that_is_killed_or_failed_loses_nothing(backend, tmp_path, site, bucket):
    trials, rng = Trials(backend, tmp_path, site, bucket), random.Random(backend)
    assert trials.kill(rng.randrange(trials.steps // 2), rng.uniform(0, 0.003))
    if backend == "s3":
        trials.break_bucket(rng.randrange(trials.requests), rng.choice(S3_FAULTS))
    else:
        trials.fill_disk(rng.randrange(trials.steps // 2, trials.steps))
