"""Installing an embedding model from the Hugging Face hub or from a folder, and removing it."""

import json
import os
import shutil
import statistics
import tempfile
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

from fedmem.errors import FedmemError
from fedmem.index.embedding_model import (
    EXTRA_REMEDY,
    MANIFEST_FILE,
    NETWORK_FILE,
    TOKENIZER_FILE,
    Manifest,
    Model,
    checksum,
    model_folder,
)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

# These are the usual names of a model's network, with the smaller and faster forms first.
_NETWORK_NAMES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING_FILE = "1_Pooling/config.json"
_UNRELATED_SENTENCES = (
    "The invoice is due at the end of the month.",
    "A heron stood in the shallow water.",
    "Restart the server after you change its settings.",
    "She tuned the violin before the concert.",
    "Bake the bread until the crust is brown.",
    "The train to the coast leaves from platform two.",
)

FindFile = Callable[[str], Path | None]


def install_model(name: str) -> Manifest:
    """Install the model in a folder, or the one with this name on the hub. If that fails, the old one stays."""
    folder = model_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="download-") as scratch:
        local = Path(os.path.expanduser(name))
        if local.is_dir():
            find = _finder_in_folder(local)
        else:
            find = _finder_on_hub(name, Path(scratch, "hub"))
        prepared = Path(scratch, "model")
        prepared.mkdir()
        manifest = _prepare(name, find, prepared)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        prepared.rename(folder)
    return manifest


def remove_model() -> None:
    if model_folder().exists():
        shutil.rmtree(model_folder())


def _prepare(name: str, find: FindFile, folder: Path) -> Manifest:
    """Copy a model's files into a folder, try the model there, and write its manifest."""
    tokenizer = find(TOKENIZER_FILE)
    network = next(filter(None, map(find, _NETWORK_NAMES)), None) if tokenizer else None
    if tokenizer is None or network is None:
        raise FedmemError(
            f"no model was found at `{name}`",
            f"Check the name and the network. A model needs `{TOKENIZER_FILE}`, and `model.onnx` or `onnx/model.onnx`.",
        )
    shutil.copyfile(network, folder / NETWORK_FILE)
    shutil.copyfile(tokenizer, folder / TOKENIZER_FILE)

    files_checksum = checksum(network.read_bytes(), tokenizer.read_bytes())
    first_token = _uses_first_token(find(_POOLING_FILE))
    unmeasured = Manifest(name, files_checksum, first_token, baseline=0, dimensions=0)
    manifest = _measure(Model(folder, unmeasured))
    (folder / MANIFEST_FILE).write_bytes(json.dumps(manifest._asdict()).encode())
    return manifest


def _uses_first_token(pooling_file: Path | None) -> bool:
    if pooling_file is None:
        return False
    try:
        return bool(json.loads(pooling_file.read_bytes()).get("pooling_mode_cls_token"))
    except (ValueError, AttributeError):
        raise FedmemError(f"the model's {_POOLING_FILE} is not a JSON object") from None


def _measure(model: Model) -> Manifest:
    """Run a model, and return its manifest with the baseline and the dimensions filled in."""
    try:
        vectors = [model.embed(sentence) for sentence in _UNRELATED_SENTENCES]
        cosines = [float(first @ second) for first, second in combinations(vectors, 2)]
    except Exception as error:  # onnxruntime has no narrower base class for its errors.
        raise FedmemError(f"`{model.manifest.name}` does not run as a text embedding model: {error}") from None
    return model.manifest._replace(baseline=max(statistics.mean(cosines), 0), dimensions=len(vectors[0]))


def _finder_in_folder(folder: Path) -> FindFile:
    def find(name: str) -> Path | None:
        file = folder / name
        return file if file.is_file() else None

    return find


def _finder_on_hub(repository: str, cache: Path) -> FindFile:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError
    except ImportError:
        raise FedmemError("downloading a model needs huggingface_hub", EXTRA_REMEDY) from None

    def find(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(repository, name, cache_dir=cache))
        except EntryNotFoundError:
            return None
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            reason = str(error).partition("\n")[0]
            raise FedmemError(f"`{repository}` is no folder, and could not be downloaded: {reason}") from None

    return find
