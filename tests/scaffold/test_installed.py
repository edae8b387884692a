"""`fedmem init` as a user has it: installed away from the checkout, and pinned to where it came from."""

import shutil
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from fedmem.git.origin import origin_of
from tests.scaffold.making import commit_through_hooks, pin_of
from tests.support import Folder

pytestmark = pytest.mark.slow

PUBLIC = "https://git.example.invalid/fedmem.git"


def build_wheel(checkout, output):
    """By way of an sdist, which has no git history."""
    result = checkout.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", output)
    assert result.returncode == 0, result.stdout + result.stderr
    return next(output.glob("*.whl"))


def install(requirement, folder):
    """The `fedmem` command of a new environment, which borrows this one's other packages."""
    venv.create(folder, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = ("--no-deps", "--no-build-isolation", "--ignore-installed")
    result = Folder(folder).run(python, "-m", "pip", "install", *options, requirement)
    assert result.returncode == 0, result.stdout + result.stderr
    return shutil.which("fedmem", path=paths["scripts"])


def make_vault(command, folder, env):
    result = Folder(folder.parent).run(command, "init", folder, "--defaults", env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    return Folder(folder), result.stdout


def assert_hooks_work(vault, env):
    vault.write("20-domains/writing/voice.md", "Short sentences.\n")
    code, output = commit_through_hooks(vault, env)
    assert code == 0, output
    vault.write("70-decisions/bad.md", "---\nid: bad\nowner: me\n---\n")
    code, output = commit_through_hooks(vault, env)
    assert (code, "70-decisions/bad.md" in output) == (1, True), output
    vault.git("reset", "-q", "--hard")
    assert vault.findings() == []
    assert "fail" not in [item["status"] for item in vault.json("checklist")["items"]]


def test_the_wheel_fits_in_pre_commits_cache_on_windows(source, tmp_path):
    user = "u" * 20  # the longest name that Windows allows
    folder = f"C:/Users/{user}/.cache/pre-commit/repo12345678/py_env-python3.13/Lib/site-packages/"
    with zipfile.ZipFile(build_wheel(source, tmp_path)) as wheel:
        longest = max(wheel.namelist(), key=len)
    assert len(folder + longest) < 260, longest


@pytest.mark.parametrize("form", ["wheel", "git URL"])
def test_an_installed_fedmem_makes_a_vault_and_connects_a_repository(source, tmp_path, without_fedmem, form):
    url = source.root.as_uri()
    requirement = build_wheel(source, tmp_path / "dist") if form == "wheel" else f"git+{url}"

    command = install(requirement, tmp_path / "env")
    vault, said = make_vault(command, tmp_path / "vault", without_fedmem)

    assert pin_of(vault) == (source.root.as_posix() if form == "wheel" else url, source.git("rev-parse", "HEAD"))
    assert "second machine cannot reach" in said
    assert_hooks_work(vault, without_fedmem)
    assert "up to date" in vault.fedmem("update").stdout

    Folder(tmp_path).git("init", "-q", "site")
    code = Folder(tmp_path / "site")
    for line in ("connect claude --client acme --yes", "remember Deploy on Tuesdays.", "brief"):
        result = code.run(command, *line.split(), env=without_fedmem)
        assert result.returncode == 0, result.stdout + result.stderr
    assert "project `site`" in result.stdout and "Deploy on Tuesdays." in result.stdout


@pytest.mark.parametrize("history", ["moved away", "never there"])
def test_a_wheel_with_no_source_commits_and_is_pinned_later(source, upstream, tmp_path, without_fedmem, history):
    if history == "never there":
        (upstream.root / ".git").rename(tmp_path / "history")
    command = install(build_wheel(upstream, tmp_path / "dist"), tmp_path / "env")
    upstream.root.rename(tmp_path / "elsewhere")

    vault, said = make_vault(command, tmp_path / "vault", without_fedmem)

    assert pin_of(vault) == ("local", None)
    assert "fedmem update --from URL" in said
    assert_hooks_work(vault, without_fedmem)
    unnamed = vault.fedmem("update")
    assert (unnamed.returncode, "--from" in unnamed.stderr) == (2, True)

    named = vault.fedmem("update", "--from", source.root)

    assert named.returncode == 0, named.stdout + named.stderr
    commit = source.git("rev-parse", "HEAD")
    assert pin_of(vault) == (source.root.as_posix(), commit)
    assert f'FEDMEM_COMMIT: "{commit}"' in vault.read(".github/workflows/fedmem.yml")


def test_a_checkout_that_git_cannot_read_has_no_origin(source, monkeypatch):
    assert origin_of(source.root).commit == source.git("rev-parse", "HEAD")
    monkeypatch.setenv("PATH", "")
    assert origin_of(source.root) == ("", False, [])


def test_the_pin_prefers_a_public_remote_that_has_the_commit(source, upstream, init, tmp_path):
    upstream.git("config", "--global", f"url.{source.root.as_uri()}.insteadOf", PUBLIC)
    upstream.git("remote", "add", "origin", PUBLIC)
    upstream.git("fetch", "-q", "origin")
    upstream.git("remote", "set-url", "origin", PUBLIC.replace("//", "//me:word@"))

    said = init("pushed", "--defaults", checkout=upstream).stdout

    assert pin_of(Folder(tmp_path / "pushed")) == (PUBLIC, source.git("rev-parse", "HEAD"))
    assert "cannot reach" not in said
    assert "up to date" in Folder(tmp_path / "pushed").fedmem("update").stdout

    unpushed = upstream.commit()
    upstream.append("copier.yml", "# A draft\n")
    said = init("unpushed", "--defaults", checkout=upstream).stdout

    assert pin_of(Folder(tmp_path / "unpushed")) == (upstream.root.as_posix(), unpushed)
    assert all(words in said for words in ("cannot reach", "had uncommitted changes"))
