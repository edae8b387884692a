"""Rendering the vault template. Its macros are called from here too, so that no check or text is written twice."""

import shutil
import sys
import tempfile
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from fedmem.errors import FedmemError
from fedmem.git.origin import is_local
from fedmem.resources import data_root
from fedmem.vault.layout import MEMBER_FOLDERS

Files = dict[str, bytes]  # The content of each file, by its relative path.

_FILES_BESIDE_TEMPLATE = ("copier.yml", ".pre-commit-hooks.yaml")


def render_bundled(data: Mapping[str, Any], suggested: Mapping[str, Any], *, ask: bool) -> Files:
    """Render the template that this build ships. The `suggested` answers replace the template's defaults."""
    import copier

    with scratch_folder() as scratch, copier_errors():
        # Copier is given a copy. Given a git checkout, it would clone that and render the latest tag instead.
        source = scratch / "source"
        shutil.copytree(data_root() / "template", source / "template")
        for name in _FILES_BESIDE_TEMPLATE:
            shutil.copy(data_root() / name, source)
        vault = scratch / "vault"
        copier.run_copy(str(source), vault, dict(data), user_defaults=dict(suggested), defaults=not ask, quiet=True)
        return read_files(vault)


def render_member(kind: str, name: str, *, client: str | None, domains: list[str]) -> Files:
    """Render the starter files of a domain, project or client. Only a project uses `client` and `domains`."""
    folder = MEMBER_FOLDERS[kind]
    context = {kind: name, "project_client": client, "domain_names": domains}
    parent = data_root() / "template" / folder
    (member_template,) = [child for child in parent.iterdir() if child.is_dir()]
    files = {}
    for path, content in read_files(member_template).items():
        rendered = _jinja().from_string(content.decode()).render(context)
        files[f"{folder}/{name}/{path.removesuffix('.jinja')}"] = rendered.encode()
    return files


def call_macro(part: str, macro: str, *arguments: object) -> str:
    """Return the output of a macro in `template/_parts/<part>.jinja`."""
    module = _jinja().get_template(f"template/_parts/{part}.jinja").module
    output = getattr(module, macro)(*arguments)
    return str(output).strip()


def name_problem(name: str) -> str:
    """Return why a name cannot be used for a folder or file, or an empty string if it can."""
    return call_macro("checks", "name_problem", name)


def folder_name(typed: str) -> str:
    """Return the name of a new domain's, project's or client's folder. Raises FedmemError if it cannot be one."""
    name = unicodedata.normalize("NFC", typed.strip())
    if problem := name_problem(name):
        raise FedmemError(problem)
    return name


def pin_warning(repository: str, commit: str, *, dirty: bool) -> str:
    """Return a warning if other machines could not install the pinned version of fedmem, or else an empty string."""
    return call_macro("source", "pin_warning", repository, commit, dirty)


def token_notice(answers: Mapping[str, Any]) -> str:
    """Return what a hosted CI runner needs to read fedmem's repository, or an empty string if no token would help."""
    return call_macro("source", "token_notice", answers.get("linter_repo", ""), answers.get("ci"))


def copier_source(source: str) -> str:
    """Return a repository's URL or path as Copier needs it. Without `git+`, it takes most URLs for folder names."""
    if source.startswith("file:") or not is_local(source):
        return f"git+{source}"
    return source


def read_files(folder: Path) -> Files:
    """Read every file under a folder except git's own, in order of path."""
    files = {}
    for file in folder.rglob("*"):
        path = file.relative_to(folder).as_posix()
        if file.is_file() and not path.startswith(".git/"):
            files[path] = file.read_bytes()
    return dict(sorted(files.items()))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Provide a temporary folder for Copier to work in."""
    with tempfile.TemporaryDirectory(prefix="fedmem-") as folder:
        try:
            yield Path(folder).resolve()
        except shutil.Error:  # Its own message lists every file that could not be copied.
            remedy = "Free some space there, or name another folder in TMPDIR."
            raise FedmemError(f"the template could not be copied to {tempfile.gettempdir()}", remedy) from None


@contextmanager
def copier_errors() -> Iterator[None]:
    """Silence Copier's warnings, and turn its exceptions into FedmemErrors with short messages."""
    from copier.errors import CopierError, InteractiveSessionError, UserMessageError

    no_terminal: tuple[type[Exception], ...] = (InteractiveSessionError,)
    if sys.platform == "win32":
        from prompt_toolkit.output.win32 import NoConsoleScreenBufferError

        no_terminal += (NoConsoleScreenBufferError,)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except no_terminal:
        raise FedmemError("the questions were not answered", "Pass --defaults, and --data NAME=VALUE.") from None
    except KeyboardInterrupt:  # Copier's exception for Ctrl-C is a CopierError as well.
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
