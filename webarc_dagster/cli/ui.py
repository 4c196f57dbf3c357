import json
import os
import signal
import socket
import sys
from pathlib import Path

import click

from webarc_dagster.cli.output import print_problems
from webarc_dagster.errors import UsageError
from webarc_dagster.project import Project
from webarc_dagster.workspace.dagster_home import dagster_home

_HOST = "127.0.0.1"  # The UI has no login.


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, metavar="N", show_default=True)
@click.pass_obj
def ui(root: Path, port: int) -> None:
    """Run the Dagster UI and daemon for this project, on loopback."""
    project = Project(root)
    listings = {source: project.catalog.listing(source) for source in project.catalog.sources}
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise UsageError(f"cannot listen on port {port} ({error.strerror}); try --port") from error

    from webarc_dagster.defs.instance import PROJECT_VARIABLE, open_instance
    from webarc_dagster.defs.partitions import sync_partitions

    with open_instance(project) as instance:
        for source, listing in listings.items():
            print_problems(listing.problems, err=True)
            sync_partitions(instance, source, listing)
    workspace = project.state_dir / "workspace.yaml"
    location = {"module_name": "webarc_dagster.definitions", "location_name": "webarc"}
    workspace.write_text(json.dumps({"load_from": [{"python_module": location}]}))
    settings = {PROJECT_VARIABLE: str(project.root), "DAGSTER_HOME": str(dagster_home(project))}
    click.echo(f"Starting the Dagster UI at http://{_HOST}:{port} (Ctrl-C stops it)", err=True)
    # Dagster's processes import from their working folder, where the project's files must not be.
    os.chdir(project.state_dir)
    options = ["--workspace", str(workspace), "--host", _HOST, "--port", str(port)]
    # Its successor, `dg dev`, needs a Python project around it, which a user's folder is not.
    python = [sys.executable, "-W", "ignore:Function `dev_command`"]
    command = [*python, "-m", "dagster", "dev", *options, "--log-level", "warning"]
    # A shell's `&` makes the process ignore SIGINT, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, command, os.environ | settings)
