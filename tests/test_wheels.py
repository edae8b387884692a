"""Every dependency installs without a compiler on each system and Python that fedmem claims."""

import sys
import tomllib

import pytest

from tests.support import ROOT, Folder

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
PYTHONS = [name.rpartition(" ")[2] for name in PROJECT["classifiers"] if "Python :: 3." in name]
GLIBCS = ["manylinux1", "manylinux2010", "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 29))]
# Each system as uv names it, with its wheel tags. pip adds the tags of earlier versions of macOS by itself.
SYSTEMS = {
    "aarch64-apple-darwin": ["macosx_13_0_arm64"],
    "x86_64-apple-darwin": ["macosx_13_0_x86_64"],
    "x86_64-pc-windows-msvc": ["win_amd64"],
    "x86_64-manylinux_2_28": [f"{glibc}_x86_64" for glibc in GLIBCS],
    "aarch64-manylinux_2_28": [f"{glibc}_aarch64" for glibc in GLIBCS],
}


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("wheels"))


@pytest.mark.slow
@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_what_an_installer_picks_has_a_wheel(downloads, system, python):
    # A plain install takes the newest version even if it must be compiled, while --only-binary would quietly go back
    # to an older one. So the versions are picked first, by uv, since pip cannot read another system's markers.
    picked = downloads.run(
        *(sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", "--no-header", "--no-annotate"),
        *("--extra=graph", "--extra=mcp", "--extra=semantic", "--cache-dir=cache", f"--python={sys.executable}"),
        *(f"--python-platform={system}", f"--python-version={python}"),
        env={"MACOSX_DEPLOYMENT_TARGET": "13.0"},
    )
    assert picked.returncode == 0 and "google-re2==" in picked.stdout, picked.stderr

    fetched = downloads.run(
        *(sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:", "--no-deps", "--dest=."),
        *(f"--platform={tag}" for tag in SYSTEMS[system]),
        f"--python-version={python}",
        *picked.stdout.split(),
    )
    assert fetched.returncode == 0, fetched.stderr
