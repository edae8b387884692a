"""How long the MCP server takes to start, and to answer over stdio."""

import asyncio
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import corpus
from benchmarks.harness import Bench

CALLS = {
    "search": {"query": "retry limit details"},
    "read": {"path": corpus.NOTE},
    "context": {"pack": "code-work"},
    "rules": {},
    "propose": {"text": "Deploys happen on Tuesdays."},
}


def run(bench: Bench) -> None:
    vault = bench.vault("mcp")
    sdk = bench.time([sys.executable, "-c", "from mcp.server import MCPServer; MCPServer().run()"], vault)
    start = bench.time([bench.fedmem, "mcp", "--project", "site"], vault)
    bench.row("start and stop, with a warm index", start, "an empty server of the SDK's", sdk)
    for name, seconds in asyncio.run(answers(bench, vault)).items():
        bench.row(f"one {name} call", seconds)


async def answers(bench: Bench, vault: Path) -> dict[str, float]:
    server = StdioServerParameters(command=bench.fedmem, args=["mcp", "--project", "site"], env=bench.env, cwd=vault)
    medians = {}
    async with Client(server) as client:
        for name, arguments in CALLS.items():
            times = []
            for _ in range(bench.runs + 1):
                start = time.perf_counter()
                result = await client.call_tool(name, arguments)
                times.append(time.perf_counter() - start)
                if result.is_error:
                    raise SystemExit(f"{name} failed: {result.content}")
            medians[name] = statistics.median(times[1:])
    return medians
