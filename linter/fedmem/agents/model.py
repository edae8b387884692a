"""The list of agents, and what each agent's file provides.

To add an agent:

1. Write `agents/NAME.py`, as `Agent` below describes, and add the name to `AGENT_NAMES`.
2. Add its payloads to tests/agents/payloads.py, and a row to the table in docs/agents.md.
3. If it reads no AGENTS.md, or a vault needs settings for it, add it to `adapters` in copier.yml, with its files in
   template/.
4. To test the real program, add it to .ci/install-agents and tests/agents/harness.py.
"""

import os
from collections.abc import Callable, Mapping
from importlib import import_module
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol, cast

from fedmem.agents.setup import Addition, Setup

# Each is the name of a module in this package. If a shell has several agents' variables, the earliest name here wins.
AGENT_NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "hermes", "cursor", "windsurf")
MAX_CONTEXT_SIZE = 9_500  # Claude Code and Codex cut what a hook gives them at about 10,000 characters.

Payload = Mapping[str, Any]  # the JSON object that an agent sends to a hook, or gets back
# "subagent" is the start of a sub-agent, "tool" comes before a tool call, and "failure" after one that failed.
Kind = Literal["start", "subagent", "prompt", "tool", "failure", "reply", "end"]

BRIEF_TAG = '<fedmem-memory kind="brief">'  # a conversation that holds this has been given the brief


class Event(NamedTuple):
    """One call of a hook, in a form that is the same for every agent."""

    kind: Kind
    name: str  # the agent's own name for the event
    session: str
    cwd: str
    folder: str = ""  # where the session began, if `cwd` changes as the agent moves around
    cause: str = ""  # why a session starts: "resume", "compact", "clear", or any other word for a new one
    starts_session: bool = False  # whether this prompt counts as the start too, for an agent with no start event
    prompt: str = ""
    reply: str = ""
    transcript: str = ""  # the file that holds the conversation
    model: str = ""
    tool: str = ""
    arguments: Payload = MappingProxyType({})
    error: str = ""  # what a tool that failed has printed
    subagent_id: str = ""  # tells a session's sub-agents apart, if the agent names them
    from_subagent: bool = False  # whether an agent delegated this work, so that no person wrote the prompt
    scripted: bool = False  # whether the run is headless, as with `claude -p`, so that a program may have written it


class Answer(NamedTuple):
    """What fedmem has to say about an event."""

    denial: str = ""  # why the tool call is blocked
    context: str = ""  # text to give to the model
    skills_changed: bool = False
    message: str = ""  # one line to show to the person


class Folder(NamedTuple):
    """A folder of the user's, which an environment variable may move."""

    default: str  # may start with `~`
    variable: str = ""  # if this is set, its value replaces `default`
    subfolder: str = ""  # is added to either one
    on_windows: str = ""  # replaces `default` there, and may hold a %VARIABLE%

    def path(self) -> str:
        default = self.default
        if self.on_windows and os.name == "nt":
            default = os.path.expandvars(self.on_windows)
        base = os.environ.get(self.variable) or default
        return os.path.normpath(os.path.join(os.path.expanduser(base), self.subfolder))


class BriefFile(NamedTuple):
    """A file in a repository that holds the brief, for an agent whose hooks cannot give text to the model."""

    path: str
    header: str


class Profile(NamedTuple):
    """The facts about an agent that are plain data. Relative paths use `/` on every system."""

    # The name that messages use.
    title: str
    # The words by which a text names the product, case-sensitive. The vault's contract must use none of them.
    product_names: tuple[str, ...]
    # The folder with the user's settings for it.
    home: Folder
    # The variables that it sets in its own shell. An editor must not set them in a person's terminal too.
    shell_variables: tuple[str, ...]
    # The variable in its shell that holds the id of the session, as its transcript has it.
    session_variable: str = ""
    # What `fedmem connect` tells the user: the approvals that the agent will still ask for, and its limits.
    notes: tuple[str, ...] = ()

    # The files that it loads at start, relative to a repository's root. A final slash marks a folder of such files.
    # The first is the one to recommend when a vault has none of them.
    instruction_files: tuple[str, ...] = ("AGENTS.md",)
    # The files in `home` in which a person writes instructions for all of their work, as glob patterns.
    user_instruction_files: tuple[str, ...] = ()
    # The files that it loads in place of AGENTS.md when they exist.
    hides_agents_md: tuple[str, ...] = ()
    # The file in the vault template that leads it to the contract.
    entry_point: str = "AGENTS.md"
    # The lower-case names of files that it obeys in any folder where it works. Names that belong to no one agent,
    # such as agents.md and skill.md, are not listed.
    instruction_names: tuple[str, ...] = ()
    # The lower-case endings of further such names.
    instruction_suffixes: tuple[str, ...] = ()
    # The files in a repository that can configure MCP servers for it.
    mcp_files: tuple[str, ...] = ()

    # How much text a hook can give to the model without it being cut, less a margin.
    max_context_size: int = MAX_CONTEXT_SIZE
    # Measures text in the unit of `max_context_size`.
    measure: Callable[[str], int] = len
    # The events whose answer never reaches the model.
    ignores_answers_to: tuple[Kind, ...] = ()
    # Whether a resumed session still holds what hooks gave to the model before.
    keeps_context_on_resume: bool = False
    # Whether the event at a turn's end lacks the reply, which is only written to the transcript afterwards.
    reply_is_in_transcript: bool = False
    # Whether a hook can show a message to the person.
    shows_messages: bool = False
    # Where the brief goes if no hook can deliver it.
    brief_file: BriefFile | None = None
    # The folder in a repository that its skills are copied to.
    skills_folder: str = ".agents/skills"
    # Whether it looks in that folder without being told.
    finds_skills: bool = True
    # The shell in which it runs commands and hooks on Windows. "bash" is Git Bash.
    windows_shell: Literal["powershell", "bash"] = "powershell"
    # Whether git's hooks run when it commits.
    runs_git_hooks: bool = True
    # Whether it runs the hooks in Claude Code's settings as well as its own.
    runs_claudes_hooks: bool = False

    # The folders besides `home` that it writes to. The sandbox keeps them writable.
    state_folders: tuple[Folder, ...] = ()
    # The files outside those folders that it writes to. Each may start with `~`.
    state_files: tuple[str, ...] = ()
    # The files and folders in `home` that hold conversations. The sandbox swaps them for ones that hold a single
    # project's. A database cannot be swapped without its journal, so do not list one.
    conversation_paths: tuple[str, ...] = ()


class Agent(Protocol):
    """What every agent's module defines.

    A module may also define:

    - `transcripts`, `messages` and `judge_command`, if it stores conversations (see `transcripts.TranscriptReader`);
    - `memory_folders` or `memory_files`, if it keeps memory of its own (see `records.MemoryFolder` and `MemoryFile`);
    - `sender`, if other agents run its hooks too (see `real_sender`).
    """

    PROFILE: Profile

    def read_event(self, payload: Payload, name: str) -> Event | None:
        """Parse a hook's payload, or return None for an event that fedmem has no use for.

        `name` is the event's name from the command line, and may be empty.
        """

    def respond(self, event: Event, answer: Answer) -> Payload | list[Payload] | str:
        """Return one or more JSON objects for stdout, or text for stderr with exit status 2.

        This is not called for an empty answer.
        """

    def settings(self, setup: Setup) -> list[Addition]:
        """Return what must be added to the user's settings for this agent."""


def load_agent(name: str) -> Agent:
    return cast(Agent, import_module(f"fedmem.agents.{name}"))


def all_profiles() -> dict[str, Profile]:
    """Return every agent's profile by its name, in the order of AGENT_NAMES."""
    return {name: load_agent(name).PROFILE for name in AGENT_NAMES}


def real_sender(name: str, payload: Payload) -> str:
    """Return the name of the agent that sent a payload to a hook in the settings of the agent called `name`."""
    sender: Callable[[Payload], str] | None = getattr(load_agent(name), "sender", None)
    return sender(payload) if sender else name


def text_field(payload: Payload, *keys: str) -> str:
    """Return the first of these fields that is a non-empty string, or else an empty string."""
    for key in keys:
        value = payload.get(key)
        if isinstance(value, str) and value:
            return value
    return ""


def object_field(payload: Payload, key: str) -> Payload:
    """Return a field that is a JSON object, or else an empty object."""
    value = payload.get(key)
    return value if isinstance(value, dict) else {}


def guess_event_name(payload: Payload, names_by_field: Mapping[str, str]) -> str:
    """Return the event name for the first of these fields that the payload has, or else an empty string."""
    for field, name in names_by_field.items():
        if field in payload:
            return name
    return ""
