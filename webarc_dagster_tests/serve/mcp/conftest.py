import json
import os
import sys
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from webarc_dagster.serve.mcp.server import Server


class Agent:
    """The SDK's client, driven from plain test code."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def call(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def result_of(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error_of(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def connect(workspace):
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def connect(*, stdio=False, mode="auto"):
            arguments = ["-m", "webarc_dagster", "-C", str(workspace.root), "mcp"]
            command = StdioServerParameters(
                command=sys.executable, args=arguments, env=dict(os.environ)
            )
            client = Client(
                command if stdio else Server(workspace.root, workspace.tuning), mode=mode
            )
            return Agent(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield connect
