"""The guard in PowerShell, with each spelling of a path, and around its own files."""

import os
import shutil

import pytest

from fedmem.agents.launcher import launcher_file
from fedmem.paths import real_path, windows_path
from fedmem.session.activity import recent_errors
from tests.agents.test_guard import INBOX, SCOPE, WRITE
from tests.support import Folder

# VAULT is the vault's path. The session is in the repository of acme's project, beside it.
REFUSED = {
    WRITE: r"""
        Set-Content VAULT\00-global\RULES.md x
        set-content -Value x -LiteralPath 'VAULT/00-global/RULES.md' -Encoding utf8
        'x' | Out-File -FilePath "VAULT\README.md" -Append
        "x" >> ..\vault\README.md
        echo x 2>&1 > VAULT\README.md
        Add-Content -Path:VAULT\README.md x
        Remove-Item -Recurse -Force VAULT
        Remove-Item main.py, VAULT\README.md
        ri -r -fo ..
        rm -rf VAULT
        del ..\va*
        Rename-Item VAULT old
        Move-Item VAULT\README.md .
        Copy-Item main.py -Destination VAULT\00-global
        New-Item -Path VAULT -Name a.md -ItemType File
        Clear-Content VAULT\README.md
        Set-Location VAULT; Remove-Item README.md
        cd VAULT && python tidy.py
        $v = 'VAULT'; Set-Content "$V\README.md" x
        $f = Join-Path 'VAULT' 'README.md'; Set-Content $f x
        $f = 'VAULT' + '\README.md'; Set-Content $f x
        $env:NOTES = 'VAULT'; Remove-Item $env:NOTES\README.md
        Get-ChildItem VAULT\00-global -Filter *.md | Remove-Item
        gci VAULT\00-global | Where-Object { $_.Length -gt 0 } | ForEach-Object { Set-Content $_.FullName x }
        foreach ($f in Get-ChildItem VAULT\00-global) { Remove-Item $f }
        if (Test-Path main.py) { echo a } else { Remove-Item VAULT\README.md }
        if (Test-Path main.py) { echo a } Remove-Item VAULT\README.md
        (Get-Content VAULT\README.md) -replace 'a', 'b' | Set-Content VAULT\README.md
        [System.IO.File]::WriteAllText("VAULT\README.md", 'x')
        [void][IO.File]::Delete('VAULT\README.md')
        (Get-Item VAULT\README.md).Delete()
        Invoke-WebRequest example.org -OutFile VAULT\a.md
        & 'C:\Program Files\tidy.exe' VAULT\README.md
        Invoke-Expression "Remove-Item 'VAULT\README.md'"
        pwsh -NoProfile -c "Remove-Item 'VAULT/README.md'"
        bash -c "rm 'VAULT/README.md'"
        cmd /c del VAULT\README.md
        echo "$(Remove-Item VAULT\README.md)"
    """,
    INBOX: r"""
        Remove-Item VAULT\90-inbox\suggested-memory.md
        Set-Content VAULT\90-inbox\suggested-memory.md x
        New-Item -ItemType SymbolicLink VAULT\90-inbox\a.md -Value main.py
    """,
    SCOPE: r"""
        Get-Content VAULT\30-clients\globex\CONTEXT.md -Raw
        type ..\vault\30-clients\*\CONTEXT.md
        Select-String -Pattern price -Path VAULT\30-clients\globex\*.md
        Get-ChildItem VAULT -Recurse -Filter *.md | Select-String price
        dir VAULT\30-clients
        Copy-Item -Recurse VAULT copy
    """,
    "pass an agent off": r"""
        $env:FEDMEM_ACTOR = 'human'; fedmem review
        Remove-Item Env:\CURSOR_AGENT; fedmem.EXE review
        $env:CURSOR_AGENT = $null; fedmem review
    """,
    "hooks off": "git -C VAULT -c hook.fedmem.enabled=false commit -m x",
    "could not be checked": r"Remove-Item 'VAULT\README.md",
}
ALLOWED = r"""
    Get-Content VAULT\00-global\RULES.md -TotalCount 5 | Select-Object -First 2
    Get-Content -Raw "VAULT\30-clients\acme\CONTEXT.md" | Set-Content copy.md
    Get-ChildItem VAULT | Format-Table Name, @{ Name = 'Size'; Expression = { $_.Length } }
    Get-ChildItem VAULT\00-global -Name
    Select-String -Path VAULT\00-global\*.md -Pattern 'test' 2>$null
    if (Test-Path VAULT\README.md) { Write-Host "VAULT is there" }
    Add-Content VAULT\90-inbox\suggested-memory.md 'Use tabs.'
    'Use tabs.' | Out-File VAULT\90-inbox\new.md
    Copy-Item VAULT\README.md .
    Push-Location VAULT; Get-Content README.md; Pop-Location; Remove-Item main.py
    Set-Content notes.md 'See VAULT\README.md'
    fedmem propose "Don't edit VAULT\README.md" # Remove-Item VAULT
    Remove-Item -Recurse -Force build; npm test
    git -C VAULT log --oneline -3
"""


@pytest.fixture
def code(machine):
    return machine.connected("site")


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def test_powershell_commands(machine, vault, code):
    def answer(line):
        line = line.replace("'VAULT", f"'{vault.root}").replace("VAULT", str(vault.root).replace(" ", "` "))
        return machine.refusal(code, "PowerShell", {"command": line})

    wrong = {
        line: answer(line) for why, text in REFUSED.items() for line in lines(text) if why not in str(answer(line))
    }
    assert wrong == {}
    assert {line: answer(line) for line in lines(ALLOWED) if answer(line)} == {}
    assert WRITE in answer("@'\r\nit's text\r\n'@ |\r\n Set-Content `\r\n VAULT\\README.md")
    assert answer('@"\nRemove-Item "VAULT"\n"@ | Add-Content VAULT\\90-inbox\\suggested-memory.md') is None
    assert recent_errors() == []


def test_powershell_is_followed_from_bash(machine, vault, code):
    def answer(script):
        return machine.refusal(code, "Bash", {"command": f'powershell.exe -NoProfile -Command "{script}"'})

    assert WRITE in answer("Remove-Item -Recurse ..")
    assert answer("Get-Content ../vault/README.md") is None


SPELLINGS = [
    *("/c/{}", "/C/{}", "/c:/{}", "/c%3A/{}", "/cygdrive/c/{}", "/mnt/c/{}", "file:///c:/{}", "\\\\?\\c:\\{}"),
    *("//./C:/{}", "\\\\localhost\\c$\\{}", "FileSystem::C:\\{}", "Microsoft.PowerShell.Core\\FileSystem::C:\\{}"),
]


def test_each_spelling_of_a_drive_is_known():
    assert {windows_path(spelling.format("Users/André")) for spelling in SPELLINGS} == {"C:/Users/André"}
    for path in ("/code/a", "c/a", "D:\\a", "//server/c/a", "https://c/a"):
        assert windows_path(path) == path


@pytest.mark.skipif(os.name != "nt", reason="needs drive letters")
def test_the_vault_is_known_in_each_spelling(machine, vault, code):
    drive, rest = vault.root.drive[0], vault.root.as_posix()[3:]
    paths = [f"{drive}:/{rest}".upper(), f"{drive}:/{rest}".lower().replace("/", "\\")]
    paths += [start.format(drive.lower()) + rest for start in ("/{}/", "/{}:/", "/cygdrive/{}/", "//?/{}:/")]
    for path in paths:
        assert WRITE in machine.refusal(code, "Bash", {"command": f"rm -rf '{path}'"})
        assert WRITE in machine.refusal(code, "Bash", {"command": f"cd '{path}' && echo x > README.md"})
        assert WRITE in machine.refusal(code, "Bash", {"command": f"Remove-Item '{path}/..' -Recurse"}, "codex")
        assert SCOPE in machine.refusal(code, "Read", {"file_path": f"{path}/30-clients/GLOBEX/CONTEXT.md"})
        assert machine.refusal(code, "Bash", {"command": f"cat '{path}/README.md'"}) is None


def test_letter_case_makes_no_other_vault(machine, vault, code):
    shouted = vault.root.with_name("VAULT")
    if not shouted.exists():
        pytest.skip("this disk tells letter cases apart")
    above = machine.folder.with_name(machine.folder.name.upper())
    assert real_path(shouted / "readme.MD") == str(vault.root / "README.md")
    assert machine.refusal(code, "Read", {"file_path": str(shouted / "README.md")}) is None
    assert WRITE in machine.refusal(code, "Bash", {"command": f"rm -rf '{above.as_posix()}'"})
    assert "+++ " not in machine.connect(code, "site", vault=Folder(shouted))


def test_a_space_in_the_home_folder_hides_nothing(machine, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(shutil.copytree(machine.home.root, machine.folder / "A B", dirs_exist_ok=True)))
    code = machine.connected("site")
    for tool, line in (("Bash", 'rm -r "$HOME"/.local'), ("Bash", r"rm -r ../A\ B"), ("PowerShell", r"ri ..\A` B")):
        assert "only a person" in machine.refusal(code, tool, {"command": line})


def test_a_space_and_an_accent_in_the_vaults_path_hide_nothing(machine, vault):
    moved = Folder(shutil.copytree(vault.root, machine.folder / "André Silva" / "my notes"))
    code = machine.connected("site", vault=moved)
    root = moved.root.as_posix()
    escaped = root.replace(" ", "\\ ")
    lines = [
        f'rm -rf "{root}"',
        f"echo x > {escaped}/README.md",
        f"bash -c \"cd '{root}' && touch a.md\"",
        f"python3 -c \"open('{root}/README.md', 'w')\"",
        f"python3 - <<'END'\nopen({str(moved.root / 'README.md')!r}, 'w')\nEND",
        f"echo 'rm {escaped}/README.md' | sh",
        f"for f in '{root}'/*.md; do gzip \"$f\"; done",
        f"cat '{root}/30-clients/globex/CONTEXT.md'",
    ]
    assert [line for line in lines if not machine.refusal(code, "Bash", {"command": line})] == []
    assert machine.refusal(code, "Bash", {"command": f"cat {escaped}/README.md"}) is None


def test_the_launcher_is_protected(machine, code):
    assert "launcher" in machine.refusal(code, "Write", {"file_path": launcher_file(), "content": ""})
    for line in (": > ~/.local/share/fedmem/launcher.sh", "rm ~/.local/share/f*/*", "mv ~/.local ~/old"):
        assert "launcher" in machine.refusal(code, "Bash", {"command": line})
    assert "launcher" in machine.refusal(code, "PowerShell", {"command": r"ri -r $env:USERPROFILE\.local\share"})
    assert "connected" in machine.refusal(code, "Bash", {"command": "rm -rf ~/.config"})
    for line in ("cat ~/.local/share/fedmem/launcher.sh", "rm -rf ~/.local/share/other", "touch ~/.local/a"):
        assert machine.refusal(code, "Bash", {"command": line}) is None
