"""`fedmem mcp`, through the SDK's own client."""

import asyncio
import http.client
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import httpx2
import pytest
import yaml
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from benchmarks.tokens import draw
from fedmem import Memory
from fedmem.mcp import build_server
from fedmem.vault.connections import registry_file
from tests.support import Folder, decision

TOOLS = ["search", "read", "context", "rules", "history", "propose", "brief", "show", "list"]
OWN, OTHER = "30-clients/acme/brand.md", "30-clients/globex/plan.md"


@pytest.fixture
def memory(vault):
    vault.write(OWN, "# Brand\n\nThe launch colour is teal.\n")
    vault.write(OTHER, "# Plan\n\nThe launch follows the merger.\n")
    vault.write("70-decisions/old.md", decision("D-1", "superseded"))
    vault.write("70-decisions/new.md", decision("D-2", supersedes="D-1"))
    vault.write("90-inbox/waiting.md", "The launch slips.\n")
    vault.commit()
    return vault


def in_process(vault, **scope):
    return build_server(Memory(vault.root, "agent", **scope))


def command(vault, *options):
    return ["-m", "fedmem", "mcp", "--vault", str(vault.root), *options]


def over_stdio(vault, *options, cwd=None):
    return StdioServerParameters(command=sys.executable, args=command(vault, *options), env=dict(os.environ), cwd=cwd)


def talk(server, conversation, **options):
    async def run():
        async with Client(server, client_info=Implementation(name="Test Agent", version="1"), **options) as client:
            return await conversation(client)

    return asyncio.run(run())


async def ask(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.structured_content is None
    return ("error: " if result.is_error else "") + result.content[0].text


async def tool_names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


def suggested(vault):
    paths = vault.git("ls-files", "--others", "90-inbox/*.md").split()
    return [yaml.safe_load(vault.read(path).split("---")[1]) for path in paths]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_every_tool_works_over_stdio_and_only_the_inbox_changes(memory, mode):
    async def conversation(client):
        tools = (await client.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
            n: n not in ("propose", "context") for n in TOOLS
        }
        found = await ask(client, "search", query="launch")
        assert OWN in found and "merger" not in found and "slips" not in found
        assert "teal" in await ask(client, "read", path=OWN)
        assert "code-work" in await ask(client, "context")
        assert "60-context-packs/code-work.md" in await ask(client, "context", pack="code-work")
        assert await ask(client, "rules") == memory.fedmem("rules", "--project", "site").stdout.strip()
        assert "D-1" in await ask(client, "history", id="D-2")
        assert "Suggested" in await ask(client, "propose", text="Deploys happen on Tuesdays.", type="decision")
        assert "Skipped" in await ask(client, "propose", text="Deploys happen on Tuesdays.", type="decision")

    talk(over_stdio(memory, "--project", "site"), conversation, mode=mode)
    (fields,) = suggested(memory)
    assert (fields["type"], fields["source"], fields["origin_project"]) == ("decision", "test-agent", "site")
    assert all(line.startswith("?? 90-inbox/") for line in memory.git("status", "--porcelain").splitlines())


@pytest.mark.slow
def test_whatever_is_not_served_is_refused_in_the_same_words(memory, tmp_path):
    outside = Folder(tmp_path).write("outside.md", "private")
    (memory.root / "00-global/link.md").symlink_to(outside)
    memory.commit()
    memory.write("00-global/uncommitted.md", "private")
    paths = [
        *(OTHER, f"30-clients/acme/../../{OTHER}", OTHER.upper(), OTHER.replace("/", "\\"), str(memory.root / OTHER)),
        *(
            "../outside.md",
            str(outside),
            "00-global/link.md",
            ".git/config",
            ".fedmem.toml",
            "00-global/uncommitted.md",
        ),
        *("90-inbox/waiting.md", "70-decisions/old.md", "30-clients/globex/none.md", "", "\0"),
    ]

    async def conversation(client):
        return {await ask(client, "read", path=path) for path in paths}

    (answer,) = talk(in_process(memory, project="site"), conversation)
    assert answer.startswith("error: ") and "no such note" in answer


def test_no_argument_widens_the_scope(memory):
    async def conversation(client):
        await ask(client, "propose", text="The merger is off.", project="app", client="globex")
        known = await ask(client, "propose", text="The launch follows the merger.")
        return known + await ask(client, "search", query="merger", project="app", client="globex", all=True)

    assert "globex" not in talk(in_process(memory, project="site"), conversation)
    assert {(each.get("project"), each.get("client"), each["origin_project"]) for each in suggested(memory)} == {
        (None, None, "site")
    }


def test_a_clients_suggestion_stays_that_clients(memory):
    talk(in_process(memory, client="acme"), lambda client: ask(client, "propose", text="Invoices are monthly."))
    assert [fields["client"] for fields in suggested(memory)] == ["acme"]


def test_a_commit_is_served_without_a_restart(memory):
    async def conversation(client):
        memory.write("00-global/new.md", "# Otters\n\n" + "Otters float.\n" * 4000 + "The end.\n")
        assert "new.md" not in await ask(client, "search", query="otters")
        memory.commit()
        assert "new.md" in await ask(client, "search", query="otters")
        assert "offset 40000" in await ask(client, "read", path="00-global/new.md")
        assert "The end." in await ask(client, "read", path="00-global/new.md", offset=40000)
        memory.append(".fedmem.toml", '\n[mcp]\ntools = ["rules"]\n')
        memory.commit()
        assert "no longer offer" in await ask(client, "search", query="otters")

    talk(in_process(memory, project="site"), conversation)


def test_settings_narrow_the_tools(memory):
    memory.append(".fedmem.toml", '\n[mcp.clients]\nAcme = ["search", "read", "propose"]\n')
    memory.append(".fedmem.toml", '[mcp.domains]\nwriting = ["search", "rules", "read"]\n')
    memory.commit()
    assert talk(in_process(memory, project="site"), tool_names) == ["search", "read"]
    assert talk(in_process(memory, project="app"), tool_names) == TOOLS
    assert talk(in_process(memory), tool_names) == ["search", "read", "rules"]
    answer = talk(in_process(memory, project="site"), lambda client: ask(client, "propose", text="Use tabs."))
    assert answer.startswith("error: ") and suggested(memory) == []


def test_bad_input_is_an_error_that_says_why(memory):
    token = draw("ghp_{a36}", Random(1))

    async def conversation(client):
        return [
            await ask(client, "propose", text=f"Use {token}"),
            await ask(client, "propose", text="Use tabs.\U000e0061\U000e0062"),
            await ask(client, "propose", text="Use tabs.", type="rumour"),
            await ask(client, "propose", text=" "),
            await ask(client, "context", pack="../none"),
            await ask(client, "history", id="D-9"),
            await ask(client, "search", query="launch", limit=0),
        ]

    answers = talk(in_process(memory, project="site"), conversation)
    for answer, cause in zip(
        answers, ("secret", "invisible", "type", "no text", "pack", "decision", "limit"), strict=True
    ):
        assert answer.startswith("error: ") and cause in answer and token not in answer
    assert suggested(memory) == []


def test_requests_at_once_are_all_answered(memory):
    async def conversation(client):
        searches = [ask(client, "search", query="teal") for _ in range(6)]
        words = ("otters float", "herons wade", "badgers dig", "swifts glide")
        return await asyncio.gather(*searches, *(ask(client, "propose", text=f"Note that {each}.") for each in words))

    assert all(OWN in answer for answer in talk(in_process(memory, project="site"), conversation)[:6])
    assert len(suggested(memory)) == 4


def test_a_connected_repository_fixes_the_scope(memory, tmp_path):
    code = Folder(tmp_path / "code")
    code.write("main.py", "")
    code.git("init", "-q")
    row = {"repository": str(code.root / ".git"), "vault": str(memory.root), "project": "site"}
    Folder(Path(registry_file()).parent).write("connections.json", json.dumps({"connections": [row]}))
    assert OWN in talk(over_stdio(memory, cwd=code.root), lambda client: ask(client, "search", query="launch"))
    connected = over_stdio(memory, cwd=code.root).model_copy(update={"args": ["-m", "fedmem", "mcp", "--connected"]})
    assert "teal" in talk(connected, lambda client: ask(client, "read", path=OWN))
    assert talk(connected.model_copy(update={"cwd": memory.root}), tool_names) == []
    refused = code.fedmem("mcp", "--project", "app")
    assert (refused.returncode, refused.stdout) == (1, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "env", "cause"),
    [
        (["--project", "nowhere"], {}, "no project"),
        (["--http"], {}, "FEDMEM_MCP_TOKEN"),
        (["--http"], {"FEDMEM_MCP_TOKEN": "short"}, "16"),
        (["--connected", "--project", "site"], {}, "--connected"),
        (["--port", "1"], {}, "--http"),
    ],
)
def test_a_bad_start_is_refused(vault, options, env, cause):
    result = vault.fedmem("mcp", *options, env=env)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_http_needs_the_token_and_a_loopback_host(memory):
    token = draw("{a32}", Random(1))
    bearer, env = {"Authorization": f"Bearer {token}"}, {"FEDMEM_MCP_TOKEN": token}
    start = [sys.executable, *command(memory, "--project", "site", "--http", "--port", "0")]
    with subprocess.Popen(start, env=os.environ | env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            address = urlsplit(url)
            assert address.hostname == "127.0.0.1"

            def status(headers, method="POST"):
                connection = http.client.HTTPConnection(address.netloc)
                connection.request(method, "/mcp", "{}", {"Content-Type": "application/json", **headers})
                return connection.getresponse().status

            wrong = ["", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}", "Bearer é"]
            assert {status({}), status({}, "GET"), *(status({"Authorization": each}) for each in wrong)} == {401}
            assert status({**bearer, "Host": "example.org"}) == 421
            assert status({**bearer, "Origin": "https://example.org"}) == 403
            transport = streamable_http_client(url, http_client=httpx2.AsyncClient(headers=bearer, trust_env=False))
            assert OWN in talk(transport, lambda client: ask(client, "search", query="teal"))
            assert "cannot listen" in memory.fedmem("mcp", "--http", "--port", address.port, env=env).stderr
        finally:
            server.terminate()
        assert token not in server.stderr.read()


@pytest.mark.slow
def test_the_brief_show_and_list_keep_to_the_scope(memory):
    def call(tool, **arguments):
        return talk(in_process(memory, project="site"), lambda client: ask(client, tool, **arguments))

    assert "## Decisions in force\n- 2026-03-15 D-2\n" in call("brief") and "Plan" not in call("brief")
    assert call("show", note="[[brand]]").endswith("The launch colour is teal.")
    assert call("show", note=OTHER) == call("show", note="D-1") == call("show", note="nothing")
    assert call("list", types=["decision"]) == "2026-03-15  decision  D-2  70-decisions/new.md"
    assert OWN in call("list") and OTHER not in call("list")
    assert "YYYY-MM-DD" in call("list", on="soon")
