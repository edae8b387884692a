"""Awkward and oversized files get a finding, never a crash or a pass."""

import os
import sys

import pytest

from tests.support import made_up_token

A = "20-domains/writing/a.md"
BOMB = "---\na0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}x]\n" for n in range(1, 12)) + "---\n"
CAPPED = (
    "import resource, sys; from fedmem.__main__ import main;"
    "resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)); resource.setrlimit(resource.RLIMIT_CPU, (20, 20));"
    "sys.exit(main())"
)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
@pytest.mark.parametrize(
    ("make", "rule"),
    [
        (lambda: "word " * 2_200_000, "size/file"),
        (lambda: "a line\n" * 700_000, "size/note"),
        (lambda: "x" * 1_000_001, "size/note"),
        (lambda: BOMB, "frontmatter/limit"),
        (lambda: "---\na: " + "[" * 100_000 + "\n---\n", "frontmatter/limit"),
        (lambda: "---\n" + "".join(f"key{n}: value\n" for n in range(20_000)) + "---\n", "frontmatter/limit"),
        (lambda: "---\na: &a [*a]\n---\n", "frontmatter/syntax"),
        (lambda: "".join(piece * 40_000 + "\n\n" for piece in ("[[", "](", "<!--", "%", "> ", "`a", "<a ", "^")), None),
        (lambda: "<!-- fedmem: allow " * 30_000, "layout/allow"),
        (lambda: "[[gone]] <!-- fedmem: allow link -- later -->\n" * 20_000, None),
    ],
)
def test_limits_hold_under_a_cap_on_memory_and_time(vault, make, rule):
    vault.write(A, make())
    vault.write("60-context-packs/long.md", "Goal: a\nAvoid: b\nValidity: c\nUse:\n- " + "a/ [ ` domain " * 9000)
    result = vault.run(sys.executable, "-c", CAPPED, "lint", "--format", "concise", A)
    assert (result.stderr, result.returncode in (0, 1)) == ("", True)
    if rule:
        assert f"[{rule}]" in result.stdout
    else:
        assert result.returncode == 0


@pytest.mark.parametrize("staged", [False, True])
def test_an_oversized_file_is_never_passed_as_free_of_secrets(vault, staged):
    vault.write("90-inbox/big.md", "a line\n" * 1_600_000 + made_up_token())
    vault.write(A, "a line\n" * 700_000 + made_up_token())
    vault.git("add", "-A")
    findings = vault.findings("--staged") if staged else vault.findings()
    errors = [(finding["path"], finding["rule"]) for finding in findings if finding["severity"] == "error"]
    assert errors == [(A, "size/note"), (A, "secret/token"), ("90-inbox/big.md", "size/file")]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-be", "utf-32"])
def test_a_note_in_another_encoding_is_a_finding_and_is_still_scanned(encoding, found):
    findings = found({A: f"café\nkey {made_up_token()}\n".encode(encoding)})
    assert [(rule[:6], line) for rule, line in findings if not rule.startswith("hidden")] == [
        ("layout", 1),
        ("secret", 2),
    ]


def test_every_text_file_is_scanned_whatever_its_name(lint):
    names = ["swagger-notes.md", "notes.txt", "a.lock", "no-extension", "fake.png", ".hidden/x.json"]
    findings = lint({**dict.fromkeys(names, made_up_token()), "real.png": b"\x89PNG\r\n\x1a\n\0\0\xff"})
    assert [finding.path for finding in findings] == sorted(names)


@posix_only
@pytest.mark.parametrize("committed", [False, True])
def test_symlinks_are_never_followed(vault, lint, tmp_path, committed):
    (tmp_path / "outside.md").write_text(made_up_token())
    links = {
        "a.md": "b.md",
        "b.md": "a.md",
        "dead.md": "gone",
        "out.md": "../outside.md",
        "up": ".",
        "ok.md": "README.md",
    }
    for name, target in links.items():
        (vault.root / name).symlink_to(target)
    os.mkfifo(vault.root / "pipe.md")
    if committed:
        vault.commit()
    assert [(finding.path, finding.rule) for finding in lint()] == [
        (name, "layout/symlink") for name in list(links)[:5]
    ]


def test_a_nested_repository_is_reported(vault, found):
    vault.git("init", "-q", "Clippings")
    assert found() == [("layout/nested-repository", 1)]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(vault):
    vault.write(os.fsdecode(b"caf\xe9.md"), "[[gone]]\n")
    assert [finding["rule"] for finding in vault.findings()] == ["link/missing"]
    assert vault.fedmem("lint", "--write-baseline").returncode == 0
    assert vault.findings() == []


def test_a_file_that_git_was_told_to_overlook_is_still_read(vault, found):
    vault.git("update-index", "--assume-unchanged", "README.md")
    assert found({"README.md": "[[gone]]\n"}) == [("link/missing", 1)]
