"""Windsurf's Cascade agent. This follows its documentation, and has not been run against the program."""

from fedmem.agents import launcher
from fedmem.agents.model import Answer, BriefFile, Event, Folder, Kind, Payload, Profile, object_field, text_field
from fedmem.agents.setup import Addition, Setup

PROFILE = Profile(
    title="Windsurf",
    product_names=("Windsurf",),
    home=Folder("~/.codeium/windsurf"),
    user_instruction_files=("memories/global_rules.md",),
    shell_variables=("WINDSURF_CASCADE_TERMINAL",),
    notes=(
        "This setup follows its documentation, and is untested.",
        "It gets no search on each prompt, and no MCP server.",
    ),
    instruction_files=("AGENTS.md", ".devin/rules/", ".windsurf/rules/", ".windsurfrules"),
    mcp_files=(".devin/mcp_config.json",),
    ignores_answers_to=("start", "prompt"),
    brief_file=BriefFile(path=".windsurf/rules/fedmem.md", header="---\ntrigger: always_on\n---\n"),
    skills_folder=".windsurf/skills",
)

_EVENTS: dict[str, Kind] = {
    "pre_user_prompt": "prompt",
    "pre_write_code": "tool",
    "pre_read_code": "tool",
    "pre_run_command": "tool",
    "post_cascade_response": "reply",
}
# It has one event for each kind of tool, and does not name the tool.
_TOOLS_BY_EVENT = {"pre_write_code": "write", "pre_read_code": "read", "pre_run_command": "shell"}


def read_event(payload: Payload, name: str) -> Event | None:
    name = text_field(payload, "agent_action_name") or name
    if name not in _EVENTS:
        return None
    details = object_field(payload, "tool_info")
    return Event(
        kind=_EVENTS[name],
        name=name,
        session=text_field(payload, "trajectory_id"),
        cwd="",  # its hooks run at the workspace's root
        starts_session=_EVENTS[name] == "prompt",
        prompt=text_field(details, "user_prompt"),
        reply=text_field(details, "response"),
        tool=_TOOLS_BY_EVENT.get(name, ""),
        arguments=details,
    )


def respond(event: Event, answer: Answer) -> str:
    return answer.denial


def settings(setup: Setup) -> list[Addition]:
    handler = {"command": setup.hook_line()}
    if launcher.ON_WINDOWS:
        handler["powershell"] = setup.windows_hook_line()
    return [setup.append("hooks.json", "hooks", name, value=handler) for name in _EVENTS]
