"""Turning search by meaning on and off."""

from collections.abc import Callable
from contextlib import suppress

from fedmem.api.memory import Memory
from fedmem.errors import FedmemError


def install_embeddings(memory: Memory, model: str | None, progress: Callable[[int, int], None]) -> str:
    """Install an embedding model, make this vault's missing vectors, and return the model's name.

    With no `model`, a working one is kept, and otherwise the default is downloaded.
    """
    from fedmem.access import ScopeRequest
    from fedmem.index.embedding_model import load_model, usable_model
    from fedmem.index.model_install import DEFAULT_MODEL, install_model

    memory.access.require_person("install an embedding model")
    reader = memory.open_reader(memory.access, ScopeRequest(everything=True))
    if model or not usable_model():
        install_model(model or DEFAULT_MODEL)
    from fedmem.recall.meaning import Vectors

    installed = load_model()
    Vectors(reader, installed).build(progress)
    for project in reader.scope_index.projects_with_sources():  # Only its own reader has a project's sources.
        Vectors(memory.open_reader(memory.access, ScopeRequest(project)), installed).build(progress)
    return installed.manifest.name


def has_embeddings() -> bool:
    """Return whether a working embedding model is installed."""
    from fedmem.index.embedding_model import usable_model

    return bool(usable_model())


def remove_embeddings(memory: Memory) -> None:
    """Delete the embedding model, and the vault's vectors if there is a vault."""
    from fedmem.index.model_install import remove_model
    from fedmem.index.vector_store import delete_vectors

    memory.access.require_person("remove the embedding model")
    remove_model()
    with suppress(FedmemError):
        delete_vectors(memory.vault.state_dir)
