"""`fedmem hook AGENT [EVENT]`: read one payload, and answer in that agent's own protocol.

A failure here must not stop the agent, so an error is logged and never raised.
"""

import json
import sys
from contextlib import suppress

from fedmem.agents.model import AGENT_NAMES, Payload, load_agent, real_sender
from fedmem.api import agent_hooks
from fedmem.error_handler import print_error

PAYLOAD_BYTES = 64 * 1024 * 1024
BLOCKED = 2


def main(arguments: list[str]) -> int:
    name = arguments[0]
    event_name = arguments[1] if len(arguments) > 1 else ""
    try:
        if name not in AGENT_NAMES:
            raise ValueError(f"no agent is called {name}; the agents are {', '.join(AGENT_NAMES)}")
        payload = _read_payload()
        name = real_sender(name, payload)
        agent_hooks.record_hook_run(name)
        agent = load_agent(name)
        event = agent.read_event(payload, event_name)
        if event is None:
            return 0
        event_name = event.name
        answer = agent_hooks.answer_agent(name, event)
        if any(answer):
            return _send(agent.respond(event, answer))
    except (Exception, KeyboardInterrupt) as error:
        with suppress(Exception):  # there is nowhere left to report it
            print_error(agent_hooks.record_hook_error(name, event_name, error), "fedmem hook")
    return 0


def _read_payload() -> Payload:
    if sys.stdin.isatty():
        raise ValueError("it reads an agent's JSON payload from standard input; see `fedmem hook --help`")
    data = sys.stdin.buffer.read(PAYLOAD_BYTES + 1)
    if len(data) > PAYLOAD_BYTES:
        raise ValueError(f"the payload is past the limit of {PAYLOAD_BYTES:,} bytes")
    payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload


def _send(response: Payload | list[Payload] | str) -> int:
    """Write JSON to standard output, or the text of a refusal to standard error, and return the exit status."""
    if isinstance(response, str):
        _write(2, response)
        return BLOCKED
    objects = response if isinstance(response, list) else [response]
    _write(1, "\n".join(map(json.dumps, objects)))
    return 0


def _write(descriptor: int, text: str) -> None:
    # With a stream of its own, a closed pipe fails here and not when Python exits.
    with open(descriptor, "wb", closefd=False) as stream:
        stream.write(f"{text}\n".encode(errors="replace"))
