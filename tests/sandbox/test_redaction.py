"""The copies that the sandbox shows in place of the real files are faithful, and hold no secret."""

import pytest

from fedmem import Memory
from fedmem.connect.skills import render_skills
from fedmem.git.setup import commit_as_is
from fedmem.sandbox.attachments import cache_folder
from fedmem.sandbox.copy_cache import copy_for
from fedmem.sandbox.inbox import SandboxInbox
from fedmem.sandbox.scoped_copy import write_scoped_copy
from fedmem.vault.vault import Vault
from tests.sandbox.test_sandbox import can_confine, confined
from tests.support import Folder, made_up_token

SKILL = "50-skills/published/deploy"
IMAGE = b"\x89PNG\r\n\x1a\n\0\xff"


def test_the_vaults_copy_loses_the_secrets_of_notes_and_scripts(vault, tmp_path):
    token = made_up_token()
    texts = {
        "30-clients/acme/login.md": f"# Login\n\nThe token is {token} for now.\n",
        f"{SKILL}/SKILL.md": f"---\nname: deploy\ndescription: Deploy the site.\n---\nUse {token} for now.\n",
        f"{SKILL}/run.sh": f"login {token} # for now\r\n",
    }
    for path, text in texts.items():
        vault.write(path, text)
    vault.write(f"{SKILL}/logo.png", IMAGE)
    vault.commit()

    copy = Folder(tmp_path / "copy")
    reader = Memory(vault.root, "agent", project="site").reader()
    write_scoped_copy(reader, copy.root)

    for path in texts:
        assert token not in copy.read(path) and "for now" in copy.read(path), path
    assert copy.read(f"{SKILL}/run.sh").endswith("\r\n")
    assert (copy.root / SKILL / "logo.png").read_bytes() == IMAGE
    assert token not in copy.git("log", "-p")
    assert render_skills(reader)["deploy"]["run.sh"].data.decode() == copy.read(f"{SKILL}/run.sh")


@pytest.mark.slow
@pytest.mark.skipif(not can_confine(), reason="needs Linux with bubblewrap and user namespaces")
def test_gits_settings_and_a_delivered_suggestion_lose_their_secrets(vault, tmp_path):
    token = made_up_token()
    code = Folder(tmp_path / "code")
    code.write("main.py", "print()\n")
    code.git("init", "-q")
    for folder in (code, vault):
        folder.git("remote", "add", "origin", f"https://me:{token}@example.org/repository.git")

    script = 'cat .git/config "$V/.git/config"; echo "The key is $KEY for now." > "$V/90-inbox/key.md"'
    result = confined(code, vault, script, env={"KEY": made_up_token(2)})

    assert result.stdout.count("example.org/repository.git") == 2 and token not in result.stdout
    assert token in code.read(".git/config")
    kept = [file.read_text() for file in vault.root.rglob("*key*.md")]
    assert len(kept) == 1 and "for now" in kept[0] and made_up_token(2) not in kept[0]


def scoped_copy(vault, folder):
    write_scoped_copy(Memory(vault.root, "agent", project="site").reader(), folder)
    return Folder(folder)


@pytest.mark.parametrize("edited", ["30-clients/acme/old.png", "00-global/old.png"])
@pytest.mark.parametrize("own", ["30-clients/acme/logo.png", "30-clients/acme/art [new]/logo.png"])
def test_images_are_shown_as_committed_and_stored_only_once(vault, tmp_path, own, edited):
    other = "30-clients/globex/logo.png"
    for path in (own, edited, other):
        vault.write(path, IMAGE + path.encode())
    vault.write("30-clients/acme/text.png", f"The token is {made_up_token()}\n")
    vault.commit()
    vault.write(edited, IMAGE + b"not saved")

    first = scoped_copy(vault, tmp_path / "first")
    vault.write(own, IMAGE + b"edited in place")
    second = scoped_copy(vault, tmp_path / "second")

    assert (first.root / own).samefile(second.root / own)
    for path in (own, edited):
        assert (second.root / path).read_bytes() == IMAGE + path.encode()
    assert not (second.root / other).exists()
    assert made_up_token() not in second.read("30-clients/acme/text.png")
    assert second.git("status", "--porcelain") == ""
    assert own in Memory(second.root, "agent", project="site").reader().paths()

    vault.git("rm", "-qf", own, edited)
    vault.commit()
    scoped_copy(vault, tmp_path / "third")
    assert not any(cache_folder(Vault(vault.root)).glob("attachments/*"))


def test_a_skill_keeps_its_image_and_its_executable_script(vault, tmp_path):
    vault.write(f"{SKILL}/SKILL.md", "---\nname: deploy\ndescription: Deploy the site.\n---\nRun run.sh.\n")
    vault.write(f"{SKILL}/logo.png", IMAGE)
    vault.write(f"{SKILL}/run.sh", "#!/bin/sh\necho deployed\n").chmod(0o755)
    vault.commit()

    copy = scoped_copy(vault, tmp_path / "copy")

    outside, inside = (Memory(each.root, "agent", project="site").reader() for each in (vault, copy))
    assert render_skills(inside)["deploy"]["logo.png"].data == IMAGE
    assert render_skills(inside)["deploy"]["run.sh"] == render_skills(outside)["deploy"]["run.sh"]


def test_an_image_that_is_still_being_copied_is_in_the_commit(tmp_path):
    copy = Folder(tmp_path / "copy")
    copy.write("note.md", "Text.\n")
    commit_as_is(copy.root, without_content=["images/late.png"])
    assert copy.git("ls-tree", "-r", "--name-only", "HEAD").split() == ["images/late.png", "note.md"]


def start_session(vault, project="site"):
    session = SandboxInbox.start(Vault(vault.root))
    return session, copy_for(session, Memory(vault.root, "agent", project=project).reader())


def test_a_copy_is_used_again_only_while_it_shows_what_is_served(vault):
    note = "30-clients/acme/brand.md"
    vault.write(note, "Teal.\n")
    vault.commit()
    running, first = start_session(vault)
    written = (first / note).stat().st_mtime_ns
    again, same = start_session(vault)
    again.finish()
    assert same == first and (same / note).stat().st_mtime_ns == written
    assert not (start_session(vault, "app")[1] / note).exists()

    vault.write(note, "Red.\n")
    vault.commit()
    assert (start_session(vault)[1] / note).read_text() == "Red.\n"
    assert (first / note).read_text() == "Teal.\n"  # A session still shows it.

    running.finish()
    (vault.root / note).unlink()
    assert not (start_session(vault)[1] / note).exists()
    assert not first.exists()


def test_a_copy_that_was_interrupted_is_written_again(vault, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr("fedmem.git.setup.commit_as_is", None)
        start_session(vault)
    assert Folder(start_session(vault)[1]).git("log", "--format=%s") == "Scratch"


@pytest.mark.slow
def test_erasing_a_client_removes_its_cached_images_and_copies(vault):
    vault.write("30-clients/acme/logo.png", IMAGE)
    vault.commit()
    session, copy = start_session(vault)
    session.finish()
    cache = cache_folder(Vault(vault.root))
    assert copy.is_relative_to(cache) and any(cache.glob("attachments/*"))

    assert vault.fedmem("erase", "--client", "acme", "--yes").returncode == 0
    assert not cache.exists()
