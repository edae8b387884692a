"""Every test runs with a temporary HOME and a cleared environment."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import ROOT, Folder

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

# What pip needs to reach its index, and what Windows needs to start a process.
KEPT = ("PIP_", "UV_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SYSTEMROOT", "PATHEXT", "COMSPEC")
KEPT_FOR_TEMPORARY_FILES = ("TEMP", "TMP")
KEPT_FOR_WINE = ("WINE", "GIT_EXEC_PATH", "GIT_TEMPLATE_DIR")
KEPT_FOR_MODELS = ("HF_ENDPOINT", "HF_HUB_")
KEPT_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
TEST_SETTINGS = "FEDMEM_TEST_"
GIT_CONFIG = "[user]\nname = Vault Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"


# A run in the background or under nohup ignores these, and so would every command that a test signals.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def isolate(patch, home):
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(GIT_CONFIG)
    path = os.environ["PATH"].removeprefix(f"{Path(sys.executable).parent}{os.pathsep}")
    kept = (*KEPT, *KEPT_FOR_TEMPORARY_FILES, *KEPT_PROXIES, *KEPT_FOR_MODELS, *KEPT_FOR_WINE, TEST_SETTINGS, "PYTEST_")
    for name in list(os.environ):
        if not name.upper().startswith(kept):
            patch.delenv(name)
    patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{path}")
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        patch.setenv(name, str(home))
    patch.setenv("LANG", "C.UTF-8")
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture(scope="session", autouse=True)
def session_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("session-home")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, home)
        yield home


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    isolate(monkeypatch, home)
    monkeypatch.chdir(home)
    return home


@pytest.fixture(scope="session")
def source(tmp_path_factory, session_home):
    """This project as it is on disk, committed in a repository of its own: a template source and a hook source."""
    copy = Folder(tmp_path_factory.mktemp("source") / "fedmem")
    for name in Folder(ROOT).git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if name and not name.startswith(("tests/", "docs/", "benchmarks/")) and (ROOT / name).is_file():
            (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.root / name)
    copy.git("init", "-q")
    copy.commit("Template")
    return copy


@pytest.fixture(scope="session")
def pristine(tmp_path_factory, source):
    import copier

    made = Folder(tmp_path_factory.mktemp("pristine") / "vault")
    answers = {"owner": "Vault Owner", "projects": "site, app", "clients": "acme, globex"}
    copier.run_copy(str(source.root), made.root, answers, defaults=True, quiet=True, vcs_ref="HEAD")
    made.write("10-projects/site/PROJECT.md", "---\nclient: acme\ndomains: [engineering, writing]\n---\n# site\n")
    made.write("10-projects/app/PROJECT.md", "---\nclient: globex\ndomains: [engineering]\n---\n# app\n")
    made.git("init", "-q")
    made.commit("Create the vault")
    made.git("repack", "-adq")  # Most tests copy this folder, and one pack is quicker to copy than many objects.
    return made


@pytest.fixture
def vault(tmp_path, pristine):
    """A committed vault from the real template, without git hooks. Project `site` is acme's, and `app` is globex's."""
    return Folder(shutil.copytree(pristine.root, tmp_path / "vault", symlinks=True))


@pytest.fixture(scope="session")
def downloaded_model(tmp_path_factory, pristine):
    """The folder of the default embedding model, as `fedmem embeddings install` downloads it."""
    pytest.importorskip("onnxruntime")
    data = tmp_path_factory.mktemp("data")
    scratch = Folder(shutil.copytree(pristine.root, data / "vault"))
    done = scratch.fedmem("embeddings", "install", env={"XDG_DATA_HOME": str(data)})
    assert done.returncode == 0, done.stderr
    return data / "fedmem" / "embeddings"


@pytest.fixture
def model(home, downloaded_model):
    """The default embedding model, installed for this test's user. A test that uses it is slow."""
    return shutil.copytree(downloaded_model, home / ".local/share/fedmem/embeddings")
