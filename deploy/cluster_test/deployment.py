"""A deployment on one computer. Each "machine" has folders of its own, and shares only servers."""

import json
import os
import shutil
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

import yaml
from servers import ask, free_port, kill, redis_server, running, wait_for

from webarc_dagster_tests.support.bucket import DUMMY_CREDENTIALS, Bucket
from webarc_dagster_tests.support.project import UserProject

DEPLOY = Path(__file__).parents[1]
PROGRAMS = Path(sys.executable).parent
STAGES = ("raw", "text", "chunks", "index")
ENDED = ("SUCCESS", "FAILURE", "CANCELED")
DELAY = 1.0

_MODULE = "webarc_dagster.definitions"
_SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
_SETTINGS = """\
[fetch]
delay = {delay}
shard_size = 1000
allow_private = ["127.0.0.0/8"]

[archive]
backend = "s3"
url = "s3://archive/sources"
endpoint = "{endpoint}"

[[source]]
name = "news"
adapter = "urls"
options = {{ file = "urls.txt" }}
"""


class Deployment:
    def __init__(self, folder, stack, postgres):
        self.folder, self._stack = folder, stack
        name = f"webarc_{uuid4().hex}"
        ask(f"{postgres}/postgres", f"CREATE DATABASE {name}")
        self.database = f"{postgres}/{name}"
        self.bucket = Bucket()
        stack.callback(self.bucket.close)
        broker = stack.enter_context(redis_server(folder))
        self.environment = {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "WEBARC_POSTGRES_URL": self.database.replace(":", "+psycopg2:", 1),
            "WEBARC_RUN_SLOTS": "4",
            "CELERY_BROKER_URL": broker,
            "CELERY_RESULT_BACKEND": broker,
            "DAGSTER_EVENT_BATCH_SIZE": "1000",
            "DAGSTER_DISABLE_TELEMETRY": "1",
            **DUMMY_CREDENTIALS,
        }
        self.workers = {}
        self.workspace = (DEPLOY.parent / "workspace.yaml").read_text()
        self._port = free_port()

    def write_project(self, web, news, delay):
        project = UserProject(self.folder / "project")
        project.map(*web)
        project.write("urls.txt", "\n".join(news))
        project.write("webarc.toml", _SETTINGS.format(delay=delay, endpoint=self.bucket.endpoint))

    def machine(self, name):
        """The options for a process on it. It is made on first use."""
        home = self.folder / name
        if not home.exists():
            shutil.copytree(self.folder / "project", home / "project")
            shutil.copy(DEPLOY / "dagster.yaml", home)
            (home / "workspace.yaml").write_text(self.workspace)
        own = {"HOME": home, "DAGSTER_HOME": home, "WEBARC_PROJECT": home / "project"}
        return {"cwd": home, "env": self.environment | own}

    def start(self):
        subprocess.run(
            _SERVICES["migrate"]["command"],
            check=True,
            stdout=subprocess.DEVNULL,
            **self.machine("daemon"),
        )
        self._start("daemon", _SERVICES["daemon"]["command"])
        self._start("ui", ["dagster-webserver", "--host", "127.0.0.1", "--port", self._port])
        self.add_worker()
        self.add_worker()
        wait_for(lambda: self._graphql("{ version }"), "the UI", despite=[OSError])

    def add_worker(self):
        name = f"worker{len(self.workers) + 1}"
        command = [*_SERVICES["worker"]["command"], "--hostname", name]
        self.workers[name] = self._start(name, command, WEBARC_WORKER="1")

    def kill_worker_of(self, run_id):
        (mark,) = self.folder.glob(f"worker*/project/.webarc/runs/{run_id}.unfinished")
        machine = mark.parents[3]
        kill(self.workers[machine.name])
        shutil.rmtree(machine)

    def webarc(self, machine, *arguments):
        """On a machine that knows of nothing but the bucket."""
        home = self.machine(machine)["cwd"]
        command = [PROGRAMS / "webarc", "-C", home / "project", *arguments, "--json"]
        env = {"HOME": home, **DUMMY_CREDENTIALS}
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr
        return json.loads(done.stdout)

    def partitions(self, source, stage):
        """What the UI shows: how many are green, and how many red."""
        stats = self._graphql(
            "query($it: AssetKeyInput!) { it: assetNodeOrError(assetKey: $it) "
            "{ ... on AssetNode { partitionStats { numMaterialized numFailed } } } }",
            it={"path": [source, stage]},
        )["it"]["partitionStats"]
        return stats["numMaterialized"], stats["numFailed"]

    def launch(self, job):
        selector = {"repositoryLocationName": "webarc", "repositoryName": "__repository__"}
        return self._graphql(
            "mutation($it: ExecutionParams!) { it: launchRun(executionParams: $it) "
            "{ ... on LaunchRunSuccess { run { id } } ... on Error { message } } }",
            it={"selector": {**selector, "jobName": job}},
        )["it"]["run"]["id"]

    def terminate(self, run_id):
        self._graphql(
            "mutation($it: String!) { it: terminateRun(runId: $it) { ... on Error { message } } }",
            it=run_id,
        )

    def backfill(self, source, keys):
        """As the UI's Materialize button does it. Gives the backfill's id."""
        listed = "SELECT count(*) FROM dynamic_partitions WHERE partitions_def_name = '%s_targets'"
        wait_for(lambda: self.sql(listed % source)[0][0] >= len(keys), "the partitions")
        return self._graphql(
            "mutation($it: LaunchBackfillParams!) "
            "{ it: launchPartitionBackfill(backfillParams: $it) "
            "{ ... on LaunchBackfillSuccess { backfillId } ... on Error { message } } }",
            it={
                "assetSelection": [{"path": [source, stage]} for stage in STAGES],
                "partitionNames": keys,
            },
        )["it"]["backfillId"]

    def ended_backfill(self, backfill):
        query = f"SELECT status FROM bulk_actions WHERE key = '{backfill}' AND status ~ 'COMPLETED'"
        return wait_for(lambda: self.sql(query), "the backfill to end", 1800)[0][0]

    def half_way(self, fewest, most):
        """Waits for a run at work that has recorded so many pages of `web`, and gives its id."""
        query = (
            "SELECT run_id FROM event_logs JOIN runs USING (run_id) "
            """WHERE status = 'STARTED' AND asset_key = '["web", "raw"]' """
            "AND dagster_event_type = 'ASSET_MATERIALIZATION' "
            f"GROUP BY run_id HAVING count(*) BETWEEN {fewest} AND {most}"
        )
        return wait_for(lambda: self.sql(query), "a run to store some pages")[0][0]

    def runs(self, tag=None, value=None):
        """Oldest first, each as its tags with `id` and `status`."""
        rows = self.sql(
            "SELECT run_id, status, (SELECT json_object_agg(key, value) FROM run_tags "
            "WHERE run_tags.run_id = runs.run_id) FROM runs ORDER BY id"
        )
        runs = [{**(tags or {}), "id": run, "status": status} for run, status, tags in rows]
        return [run for run in runs if not tag or run.get(tag) == value]

    def is_idle(self):
        runs = self.runs()
        return all(
            run["status"] in ENDED
            and run.get("webarc/split") != "waiting"
            and (run["status"] != "FAILURE" or _needs_no_retry(run))
            for run in runs
        )

    def sql(self, statement):
        return ask(self.database, statement)

    def _start(self, machine, command, **variables):
        options = self.machine(machine)
        options["env"] |= variables
        return self._stack.enter_context(
            running(command, self.folder / f"{machine}.log", **options)
        )

    def _graphql(self, query, **variables):
        request = urllib.request.Request(
            f"http://127.0.0.1:{self._port}/graphql",
            json.dumps({"query": query, "variables": variables}).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            data = json.load(answer)["data"]
        assert "message" not in data.get("it", {}), data
        return data


def _needs_no_retry(run):
    return run.get("dagster/will_retry") == "false" or "dagster/auto_retry_run_id" in run


@contextmanager
def deployed(folder, postgres, web, news=(), delay=DELAY, module=_MODULE, **variables):
    with ExitStack() as stack:
        deployment = Deployment(folder, stack, postgres)
        deployment.environment |= variables
        deployment.workspace = deployment.workspace.replace(_MODULE, module)
        deployment.write_project(web, news, delay)
        deployment.start()
        yield deployment
