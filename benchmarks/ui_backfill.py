"""Times a backfill in `webarc ui`, from the launch button's request to the end of the run."""

import json
import time
import urllib.request
from pathlib import Path

from webarc_dagster_tests.support.live_ui import running_ui, wait_for
from webarc_dagster_tests.support.project import UserProject

LAUNCH = """mutation($keys: [AssetKeyInput!]) {
  launchPartitionBackfill(backfillParams: {assetSelection: $keys, allPartitions: true}) {
    __typename
  }
}"""
RUNS = '{ runsOrError(filter: {pipelineName: "__ASSET_JOB"}) { ... on Runs { results { %s } } } }'


def backfill_seconds(workspace: UserProject) -> float:
    with running_ui(workspace) as address:

        def ask(query: str, **variables: object) -> dict:
            body = json.dumps({"query": query, "variables": variables}).encode()
            headers = {"Content-Type": "application/json"}
            request = urllib.request.Request(f"{address}/graphql", body, headers)
            with urllib.request.urlopen(request) as answer:
                return json.load(answer)["data"]

        def ended() -> float | None:
            time.sleep(1)
            runs = ask(RUNS % "endTime")["runsOrError"]["results"]
            return runs[0]["endTime"] if runs else None

        wait_for(lambda: ask("{ assetNodes { id } }")["assetNodes"])
        time.sleep(10)  # For the daemon to finish starting.
        keys = [{"path": ["web", stage]} for stage in ("raw", "text", "chunks", "index")]
        started = time.time()
        launched = ask(LAUNCH, keys=keys)["launchPartitionBackfill"]["__typename"]
        assert launched == "LaunchBackfillSuccess", launched
        return wait_for(ended, 3600) - started


def project_like(root: Path, other: Path) -> UserProject:
    workspace = UserProject(root)
    for name in ("webarc.toml", "docs/web-source-mapping.md"):
        workspace.write(name, (other / name).read_text(encoding="utf-8"))
    return workspace
