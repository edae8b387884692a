"""Running Copier, and using the template's own parts, so that no check or starter text is written twice."""

import json
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from fedmem.errors import FedmemError
from fedmem.git.origin import is_local, offers, origin_of, without_credentials
from fedmem.resources import data_root

Files = dict[str, bytes]

_NEEDED = ("copier.yml", ".pre-commit-hooks.yaml")


def render_bundled(data: Mapping[str, Any], suggested: Mapping[str, Any], *, ask: bool) -> Files:
    """The vault that this build's template gives. `suggested` answers stand in for the template's defaults."""
    import copier

    with scratch_folder() as folder, copier_failures():
        # A copy, since Copier would clone a checkout and render its own idea of the last release.
        shutil.copytree(data_root() / "template", folder / "source/template")
        for name in _NEEDED:
            shutil.copy(data_root() / name, folder / "source")
        source, vault = str(folder / "source"), folder / "vault"
        copier.run_copy(source, vault, dict(data), user_defaults=dict(suggested), defaults=not ask, quiet=True)
        return files_in(vault)


def render_member(folder: str, **context: object) -> Files:
    """The starter files of one domain, project or client, by their paths inside its own folder."""
    (member,) = [each for each in (data_root() / "template" / folder).iterdir() if each.is_dir()]
    return {
        path.removesuffix(".jinja"): _jinja().from_string(content.decode()).render(context).encode()
        for path, content in files_in(member).items()
    }


def call(part: str, macro: str, *arguments: object) -> str:
    """What a macro in `template/_parts/` gives."""
    module = _jinja().get_template(f"template/_parts/{part}.jinja").module
    return str(getattr(module, macro)(*arguments)).strip()


def files_in(folder: Path) -> Files:
    found = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    return {path: file.read_bytes() for path, file in sorted(found.items()) if not path.startswith(".git/")}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="fedmem-") as folder:
        try:
            yield Path(folder).resolve()
        except shutil.Error:  # it lists every file that it could not copy
            remedy = "Free some space there, or name another folder in TMPDIR."
            raise FedmemError(f"the template could not be copied to {tempfile.gettempdir()}", remedy) from None


@contextmanager
def copier_failures() -> Iterator[None]:
    """Copier's failures as short messages."""
    from copier.errors import CopierError, InteractiveSessionError, UserMessageError

    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InteractiveSessionError:
        raise FedmemError("the questions were not answered", "Pass --defaults, and --data NAME=VALUE.") from None
    except KeyboardInterrupt:
        raise
    except UserMessageError as error:
        raise FedmemError(str(error)) from None
    except (CopierError, ValueError, jinja2.TemplateError) as error:
        raise FedmemError(str(error).replace("Validation error for question", "the answer to")) from None


@cache
def _jinja() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(data_root()),
        extensions=["jinja2_ansible_filters.AnsibleCoreFiltersExtension"],
        keep_trailing_newline=True,
    )


class Pin(NamedTuple):
    source: str  # empty if no repository with the commit can be reached
    commit: str
    dirty: bool


def find_pin() -> Pin:
    """This build's commit, at a remote if one answers, since CI and other machines need it too."""
    origin = origin_of(data_root())
    candidates = sorted([*_installed_from(origin.commit), *origin.sources], key=is_local)
    source = next((each for each in candidates if offers(each, origin.commit)), "")
    return Pin(source, origin.commit, origin.dirty)


def for_copier(source: str) -> str:
    """Without `git+`, Copier takes most URLs for the names of folders."""
    return f"git+{source}" if source.startswith("file:") or not is_local(source) else source


def _installed_from(commit: str) -> list[str]:
    """The URL given to the installer (PEP 610). The build itself saw only a temporary clone of it."""
    record = json.loads(distribution("fedmem").read_text("direct_url.json") or "{}")
    return [without_credentials(record["url"])] if record.get("vcs_info", {}).get("commit_id") == commit else []
