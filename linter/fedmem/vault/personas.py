"""Which machine this is, and which personas may make suggestions from it. Both are claims that nothing proves."""

import os
import socket
from collections.abc import Mapping

from fedmem.vault.config import MachinePersonas

Personas = Mapping[str, MachinePersonas]  # The `personas` setting, by machine name.


def machine_name() -> str:
    return machine_key(socket.gethostname())


def machine_key(host: str) -> str:
    """Return the form in which host names are compared.

    A network may change a name's case and domain, so `Studio.local` and `studio.lan` both give `studio`.
    """
    name = host.strip().casefold()
    is_ip_address = name.replace(".", "").isdigit()
    return name if is_ip_address else name.partition(".")[0]


def current_persona(personas: Personas) -> str | None:
    """Return the persona that FEDMEM_PERSONA names, or else this machine's default."""
    chosen = os.environ.get("FEDMEM_PERSONA", "").strip()
    if chosen:
        return chosen
    settings = _settings_for(personas, machine_name())
    if settings is None:
        return None
    return settings.default or settings.allowed[0]


def quarantine_reason(personas: Personas, machine: str | None, persona: str | None) -> str | None:
    """Return why a suggestion from this machine and persona is quarantined, or None if it is not."""
    if not personas:
        return None
    if not machine:
        return "it does not say which machine it came from"
    settings = _settings_for(personas, machine)
    if settings is None:
        return f"the machine `{machine}` is not in the personas setting"
    allowed = {name.casefold() for name in settings.allowed}
    if (persona or "").casefold() in allowed:
        return None
    if not persona:
        return "it names no persona"
    return f"the persona `{persona}` is not allowed on `{machine}`"


def _settings_for(personas: Personas, machine: str) -> MachinePersonas | None:
    for name, settings in personas.items():
        if machine_key(name) == machine_key(machine):
            return settings
    return None
