"""Suggesting what agents have written to their own memory about a session's project."""

from fedmem.agents.records import Skipped
from fedmem.capture import native_memory, privacy
from fedmem.capture.conversations import ConnectedRepositories
from fedmem.paths import state_name
from fedmem.session.events import Session
from fedmem.session.state import SessionState


def suggest_own_memory(session: Session) -> None:
    """Propose the new entries of the memory folders that have changed. The others are not opened.

    What was written during a session with capture off is recorded as never to be proposed.
    """
    if not session.project or not session.config.capture.enabled:
        return
    turned_off_at = privacy.turned_off_at(session.context.agent, session.event.session)
    connected = ConnectedRepositories(session.vault)
    # A session with capture off leaves older entries for the next one, so it must not mark them as seen for all.
    versions = session.state
    if turned_off_at is None:
        versions = SessionState("own memory", session.context.vault, session.project, state_name(connected.projects))

    for agent, folder in native_memory.memory_folders(connected.roots):
        name = f"memory-{state_name(folder.path)}"
        version = native_memory.folder_version(folder)
        if versions.get(name) == version:
            continue
        if native_memory.project_of_folder(connected, folder) == session.project:
            from fedmem.capture import draft_queue  # it loads the whole inbox, and is seldom needed

            memories = native_memory.read_folder(agent, folder, Skipped(), since=turned_off_at or 0)
            if turned_off_at is None:
                results = draft_queue.propose_memories(session.vault, session.project, memories)
                session.record_suggestions(result.id for result in results)
            else:
                draft_queue.withhold_memories(session.vault, session.project, memories)
        versions.put(name, version)
