import pytest

from webarc_dagster_tests.recovery.stored import StoredProject
from webarc_dagster_tests.support.store_fixtures import (  # noqa: F401
    _no_real_account,
    _quick,
    bucket,
    endpoint,
    machine,
)


@pytest.fixture(scope="session")
def _fetched(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEBARC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        stored = StoredProject(tmp_path_factory.mktemp("fetched") / "project")
    yield stored
    stored.site.close()


@pytest.fixture
def stored(_fetched, tmp_path):
    return _fetched.copy(tmp_path / "project")
