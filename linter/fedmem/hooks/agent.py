"""`fedmem hook CLIENT [EVENT]`: one payload in, and one answer out in that client's own protocol.

It runs before every tool call, so the path with nothing to do imports little. A fault is logged, never raised.
"""

import json
import os
import sys
from contextlib import suppress

from fedmem.agents.model import AGENT_NAMES, Answer, Event, Payload, load_agent
from fedmem.session import activity
from fedmem.session.context import SessionContext

PAYLOAD_BYTES = 64 * 1024 * 1024
BLOCKED = 2


def main(arguments: list[str]) -> int:
    name, event_name = arguments[0], "".join(arguments[1:2])
    event = None
    try:
        if name not in AGENT_NAMES:
            raise ValueError(f"no client is called {name}; the clients are {', '.join(AGENT_NAMES)}")
        payload = _read_payload()
        if name == "claude":
            from fedmem.agents.claude import sender

            name = sender(payload)
        activity.record_firing(name)
        event = load_agent(name).read_event(payload, event_name)
        if event and any(answer := _answer(name, event)):
            return _send(load_agent(name).respond(event, answer))
    except (Exception, KeyboardInterrupt) as error:
        _report(name, event.name if event else event_name, error)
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


def _answer(name: str, event: Event) -> Answer:
    site = SessionContext(name, event)
    if event.kind == "tool":
        from fedmem.guard.tool_call import deny_reason

        reason = deny_reason(site, event)
        return Answer(denial=f"fedmem: {reason}" if reason else "")
    if site.vault is None:
        return Answer()
    from fedmem.session.events import Session

    return Session(site, event).answer()


def _send(response: Payload | str) -> int:
    # A stream of its own, so that a closed pipe fails here and not when Python exits.
    refusal = isinstance(response, str)
    with open(2 if refusal else 1, "wb", closefd=False) as stream:
        stream.write(f"{response if refusal else json.dumps(response)}\n".encode(errors="replace"))
    return BLOCKED if refusal else 0


def _report(name: str, event_name: str, error: BaseException) -> None:
    with suppress(Exception):
        from fedmem.scan.sanitize import sanitize

        os.write(2, f"fedmem hook: {sanitize(activity.describe(error))}\n".encode())
    activity.record_error(name, event_name, error)
