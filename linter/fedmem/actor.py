"""Whether a person or an agent is running this process."""

import os
from collections.abc import Mapping
from typing import NamedTuple

# Variables that an agent sets in its own shell, and an editor does not set in a person's terminal.
AGENT_VARIABLES = {
    "CLAUDE_CODE_CHILD_SESSION": "claude",
    "CODEX_THREAD_ID": "codex",
    "GEMINI_CLI": "gemini",
    "COPILOT_AGENT_SESSION_ID": "copilot",
    "COPILOT_AGENT": "copilot",
    "OPENCODE": "opencode",
    "HERMES_SESSION_ID": "hermes",
    "CURSOR_AGENT": "cursor",
    "WINDSURF_CASCADE_TERMINAL": "windsurf",
    "ANTIGRAVITY_AGENT": "antigravity",
    "AI_AGENT": "agent",
}


class Actor(NamedTuple):
    """A person or an agent."""

    is_agent: bool
    name: str  # "human", the agent's name, or "agent"
    evidence: str = ""  # the environment variable that showed which it is


PERSON = Actor(is_agent=False, name="human")
AGENT = Actor(is_agent=True, name="agent")


def current_actor(environment: Mapping[str, str] = os.environ) -> Actor:
    """Return the actor that the environment shows. Only `fedmem.api` asks; all other code is given the answer."""
    stated = environment.get("FEDMEM_ACTOR", "").strip().lower()
    if stated == "human":
        return PERSON._replace(evidence="FEDMEM_ACTOR")
    for variable, name in AGENT_VARIABLES.items():
        if environment.get(variable):
            return Actor(is_agent=True, name=name, evidence=variable)
    if stated:
        return AGENT._replace(evidence="FEDMEM_ACTOR")
    return PERSON
