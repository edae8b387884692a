"""Whether a person or an agent is running this process."""

import os
from collections.abc import Mapping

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


class Actor:
    """Not a NamedTuple: every commit asks twice, and importing `typing` would be a quarter of that cost."""

    def __init__(self, is_agent: bool, name: str, evidence: str = "") -> None:
        self.is_agent = is_agent
        self.name = name  # "human", the agent's name, or "agent"
        self.evidence = evidence  # the variable that told


def current_actor(environment: Mapping[str, str] = os.environ) -> Actor:
    stated = environment.get("FEDMEM_ACTOR", "").strip().lower()
    if stated == "human":
        return Actor(False, "human", "FEDMEM_ACTOR")
    for variable, name in AGENT_VARIABLES.items():
        if environment.get(variable):
            return Actor(True, name, variable)
    return Actor(True, "agent", "FEDMEM_ACTOR") if stated else Actor(False, "human")
