"""Fixtures for the tests that run on each kind of store."""

import os
from contextlib import suppress

import pytest

from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket, share_boto_models
from webarc_dagster_tests.support.machines import BUCKET, Machine, parse_in_this_process, table


@pytest.fixture(scope="package", autouse=True)
def _no_real_account(tmp_path_factory):
    nothing = str(tmp_path_factory.mktemp("home") / "nothing")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "GIT_"))]:
            patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "GIT_CONFIG_GLOBAL"):
            patch.setenv(name, nothing)
        for name, value in DUMMY_CREDENTIALS.items():
            patch.setenv(name, value)
        share_boto_models(patch.setattr)
        yield


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    parse_in_this_process(monkeypatch.setattr)


@pytest.fixture(scope="package")
def endpoint(_no_real_account):
    """Of moto, or of a real server that takes the dummy credentials: WEBARC_TEST_S3=URL."""
    import boto3

    server, url = None, os.environ.get("WEBARC_TEST_S3")
    if not url:
        from moto.server import ThreadedMotoServer

        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        url = "http://{}:{}".format(*server.get_host_and_port())
    client = boto3.client("s3", endpoint_url=url)
    with suppress(client.exceptions.BucketAlreadyOwnedByYou):
        client.create_bucket(Bucket=BUCKET)
    yield url
    if server:
        server.stop()


@pytest.fixture
def bucket():
    bucket = Bucket()
    yield bucket
    bucket.close()


@pytest.fixture(params=["local", "git", "s3"])
def machine(request, tmp_path):
    """Moto is slow, so `s3` is the stand-in, unless a test asks for `moto` or a server is named."""
    backend, endpoint = request.param, None
    if backend == "moto" or (backend == "s3" and "WEBARC_TEST_S3" in os.environ):
        backend, endpoint = "s3", request.getfixturevalue("endpoint")
    elif backend == "s3":
        endpoint = request.getfixturevalue("bucket").endpoint
    return Machine(tmp_path / "project", table(backend, tmp_path / "archive", endpoint))
