import pytest
from hypothesis import settings

from webarc_dagster import subprocesses
from webarc_dagster_tests.support.loopback import Site
from webarc_dagster_tests.support.project import UserProject
from webarc_dagster_tests.support.shop import Shop

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _own_machine_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WEBARC_STATE_DIR", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("DAGSTER_DISABLE_TELEMETRY", "1")
    monkeypatch.delenv("DAGSTER_HOME", raising=False)


@pytest.fixture
def make_site():
    sites = []

    def make(address="127.0.0.1", tls=None):
        sites.append(Site(address, tls))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def workspace(tmp_path):
    workspace = UserProject(tmp_path / "project")
    yield workspace
    workspace.assert_verifies()


@pytest.fixture
def shop(workspace, site):
    return Shop(workspace, site)


@pytest.fixture
def started_processes(monkeypatch):
    """Each helper process that webarc starts from here on."""
    started, start = [], subprocesses.start

    def record(*arguments):
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(subprocesses, "start", record)
    return started
