"""Choosing, softening, silencing and fixing findings."""

import pytest

from tests.support import AGENT, made_up_token

A = "20-domains/writing/a.md"
BROKEN = "---\ntitle: a: b\n---\n[[gone]]\n"


def rules(vault, *arguments):
    return [finding["rule"] for finding in vault.findings(*arguments)]


def test_exit_codes(vault):
    assert (vault.fedmem("lint").returncode, vault.fedmem("lint").stdout) == (0, "No findings.\n")
    vault.write(A, "[[gone]]\n")
    assert [vault.fedmem("lint", *more).returncode for more in ([], ["--strict"], ["--nonsense"])] == [0, 1, 2]


@pytest.mark.slow
def test_select_ignore_and_paths(vault):
    vault.write(A, BROKEN)
    vault.write("b.md", "[[gone]]\n")
    assert rules(vault, "--select", "frontmatter") == ["frontmatter/syntax"]
    assert rules(vault, "--ignore", "frontmatter/syntax,size") == ["link/missing"] * 2
    assert rules(vault, "b.md") == ["link/missing"]
    assert rules(vault, "20-domains") == ["frontmatter/syntax", "link/missing"]
    assert len(rules(vault, ".")) == 3
    result = vault.fedmem("lint", "--select", "link/mising")
    assert (result.returncode, "Did you mean `link/missing`?" in result.stderr) == (2, True)
    assert vault.fedmem("lint", "nowhere.md").returncode == 2


def test_severity_and_excludes_in_the_settings(lint):
    settings = '\ufeffformat = 1\r\n[lint]\r\nexclude = ["Clippings"]\r\n'
    settings += '[lint.severity]\r\nlink = "Error"\r\n"frontmatter/syntax" = "off"\r\n'
    [finding] = lint({".fedmem.toml": settings, A: BROKEN, "Clippings/x/b.md": BROKEN})
    assert (finding.rule, finding.severity, finding.path) == ("link/missing", "error", A)


@pytest.mark.parametrize(
    ("settings", "line", "advice"),
    [
        ("format = 1\n\n[lint]\nexlude = []\n", 4, "Did you mean `exclude`?"),
        ("format = 1\n[polcy]\n", 2, "Did you mean `policy`?"),
        ('format = 1\n[policy]\nmode = "adverserial"\n', 3, "Did you mean `adversarial`?"),
        ('format = 1\n[lint.severity]\nlinks = "off"\n', 3, "Did you mean `link`?"),
        ("format = 2\n", 1, "Upgrade fedmem"),
        ("format = 1\nowner = \n", 2, "syntax"),
    ],
)
def test_an_error_in_the_settings_is_reported_at_its_line(settings, line, advice, lint):
    [finding] = lint({".fedmem.toml": settings})
    assert (finding.rule, finding.line) == ("layout/config", line)
    assert advice in finding.remedy


@pytest.mark.parametrize(
    "text",
    [
        "{token} <!-- fedmem: allow secret -- a revoked sample -->",
        "{token} %% fedmem: allow secret -- a revoked sample %%",
        "# T\n\n<!-- fedmem: allow secret, link/missing -- samples -->\n\n{token} [[gone]]\n",
        "# T\n<!-- fedmem: allow secret -- a revoked sample -->\n```\nx\n{token}\n```\n",
        "# T\n%% fedmem: allow secret -- a revoked sample %%\n````\n```\n{token}\n````\n",
        "```sh\nexport X={token} # fedmem: allow secret -- a revoked sample\n```\n",
        "---\nkey: {token}\n---\n<!-- fedmem: allow secret -- a revoked sample -->\n",
        "Write `<!-- fedmem: allow RULE -- reason -->` to make an exception.\n",
    ],
)
def test_an_inline_exception(text, found):
    assert found({A: text.format(token=made_up_token())}) == []


def test_an_exception_covers_only_its_own_line_and_rule(found):
    text = "# T\n[[gone]] <!-- fedmem: allow link/missing -- later -->\n[[gone]] <!-- fedmem: allow secret -- no -->\n"
    assert found({A: text}) == [("link/missing", 3), ("layout/allow", 3)]


@pytest.mark.parametrize("path", [A, "notes.txt"])
def test_an_exception_before_a_fenced_block_ends_with_the_block(path, found):
    text = f"# T\n<!-- fedmem: allow secret -- a sample -->\n```\n{made_up_token()}\n```\n{made_up_token(2)}\n"
    assert found({path: text}) == [("secret/token", 6)]


def test_nothing_silences_a_secret_in_the_inbox(vault):
    vault.write("90-inbox/x.txt", f"{made_up_token()} <!-- fedmem: allow secret -- trust me -->\n")
    vault.write(".fedmem.toml", 'format = 1\n[lint]\nexclude = ["90-inbox"]\nseverity = {secret = "off"}\n')
    vault.fedmem("lint", "--write-baseline")
    assert [rule.partition("/")[0] for rule in rules(vault)] == ["secret"]


def test_fixes_touch_only_their_own_bytes_and_diff_changes_nothing(vault):
    before = (
        "\ufeff---\r\nz: 1  # why\r\ntítle: é: b\r\nid: 0010\r\nsee: [[RULES]], [[USER]]\r\n---\r\nno final newline"
    )
    vault.write(A, before)
    shown = vault.fedmem("lint", "--diff")
    assert (shown.returncode, '+títle: "é: b"' in shown.stdout, vault.read(A)) == (1, True, before)
    assert (vault.fedmem("lint", "--fix", env=AGENT).returncode, vault.read(A)) == (1, before)
    assert vault.fedmem("lint", "--fix").returncode == 0
    assert vault.read(A) == before.replace("é: b", '"é: b"').replace("[[RULES]], [[USER]]", '["[[RULES]]", "[[USER]]"]')
    assert vault.fedmem("lint", "--diff").returncode == 0


def test_a_fix_never_writes_a_mask_over_a_secret(vault):
    text = f"---\ntitle: key: {made_up_token()}\n---\n"
    vault.write(A, text)
    vault.fedmem("lint", "--fix")
    assert vault.read(A) == text


def test_explain_and_completion(vault):
    assert "[[retrys]]" in vault.fedmem("explain", "link/missing").stdout
    assert "pack/parts" in vault.fedmem("explain").stdout
    assert vault.fedmem("explain", "nothing").returncode == 2
    assert "_FEDMEM_COMPLETE" in vault.fedmem("completion", "zsh").stdout
    words = {"_FEDMEM_COMPLETE": "bash_complete", "COMP_WORDS": "fedmem explain link/f", "COMP_CWORD": "2"}
    assert vault.fedmem(env=words).stdout == "plain,link/fragment\n"
