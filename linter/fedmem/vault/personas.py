"""Which machine this is, and which personas may suggest from it. Both are claims, not proofs."""

import os
from collections.abc import Mapping

from fedmem.vault.config import MachinePersonas

Personas = Mapping[str, MachinePersonas]  # the `personas` setting


def machine_name() -> str:
    from socket import gethostname

    return machine_key(gethostname())


def machine_key(host: str) -> str:
    """A network may change a host's case and domain suffix: `Studio.local` and `studio.lan` are both `studio`."""
    name = host.strip().casefold()
    return name if name.replace(".", "").isdigit() else name.partition(".")[0]


def current_persona(personas: Personas) -> str | None:
    """FEDMEM_PERSONA, else this machine's default."""
    machine = _settings(personas, machine_name())
    usual: str | None = machine.default or machine.allowed[0] if machine else None
    return os.environ.get("FEDMEM_PERSONA", "").strip() or usual


def quarantine_reason(personas: Personas, machine: str | None, persona: str | None) -> str | None:
    """Why a suggestion from this machine and persona is quarantined, or None if it is not."""
    if not personas:
        return None
    if not machine:
        return "it does not say which machine it came from"
    settings = _settings(personas, machine)
    if settings is None:
        return f"the machine `{machine}` is not in the personas setting"
    if (persona or "").casefold() not in map(str.casefold, settings.allowed):
        return f"the persona `{persona}` is not allowed on `{machine}`" if persona else "it names no persona"
    return None


def _settings(personas: Personas, machine: str) -> MachinePersonas | None:
    return next((each for name, each in personas.items() if machine_key(name) == machine_key(machine)), None)
