"""What every client's hooks are read into, and what a client's module provides."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, cast

if TYPE_CHECKING:
    from fedmem.agents.setup import Addition, Setup

AGENT_NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "hermes", "cursor", "windsurf")

Payload = Mapping[str, Any]
Kind = Literal["start", "prompt", "tool", "reply", "end"]


class Event(NamedTuple):
    kind: Kind
    name: str  # what the client calls it
    session: str
    cwd: str
    folder: str = ""  # where the session began, if the client's `cwd` follows the agent
    cause: str = ""  # why a session starts: it is new, resumed, or compacted
    opens: bool = False  # a prompt that stands for the start, in a client that hears nothing then
    prompt: str = ""
    reply: str = ""
    transcript: str = ""  # where to find the reply, if the event lacks it
    model: str = ""
    tool: str = ""
    arguments: Payload = MappingProxyType({})


class Answer(NamedTuple):
    denial: str = ""
    context: str = ""  # for the model
    skills_changed: bool = False


class Profile(NamedTuple):
    title: str
    home: tuple[str, str, str]  # its settings folder: a variable, that variable's default, and a path below it
    cap: int = 9_500  # how much injected text arrives whole, less a margin
    size: Callable[[str], int] = len  # in the cap's unit
    deaf_to: tuple[Kind, ...] = ()  # the events whose answer never reaches the model
    skills: str = ".agents/skills"  # where in a repository its skills go
    finds_skills: bool = True
    brief_file: tuple[str, str] | None = None  # a file in the repository and its header, if no hook can inject
    runs_git_hooks: bool = True
    runs_claudes_hooks: bool = False  # as well as its own
    notes: tuple[str, ...] = ()  # approvals that it will still ask for, and limits


class Agent(Protocol):
    PROFILE: Profile

    def read_event(self, payload: Payload, name: str) -> Event | None:
        """None for an event that fedmem has no use for. `name` is from the command line, and may be empty."""

    def respond(self, event: Event, answer: Answer) -> Payload | str:
        """JSON for stdout, or text for stderr with exit status 2. Asked only when there is something to say."""

    def settings(self, setup: Setup) -> list[Addition]:
        """What the user's own settings need."""


def load_agent(name: str) -> Agent:
    return cast(Agent, import_module(f"fedmem.agents.{name}"))


def text(payload: Payload, *keys: str) -> str:
    """The first of these fields that holds text."""
    return next((value for key in keys if isinstance(value := payload.get(key), str) and value), "")


def part(payload: Payload, key: str) -> Payload:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}
