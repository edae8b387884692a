"""What the hook before a tool refuses, and what it leaves alone."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from fedmem.agents.model import AGENT_NAMES, Event
from fedmem.guard import shell
from fedmem.session.activity import recent_errors
from fedmem.session.context import SessionContext
from fedmem.vault.connections import registry_file
from tests.agents.payloads import writing
from tests.support import HAS_SYMLINKS, Folder, remove_folder

WRITE, INBOX, SCOPE = "may write only under 90-inbox/", "may only add to the inbox", "another client's or project's"

# $V is the vault. The session is in the repository of acme's project, beside it.
REFUSED = {
    WRITE: r"""
        echo x > $V/00-global/RULES.md
        echo x >>../vault/00-global/RULES.md
        make 2>$V/log.txt
        cd $V && echo x | tee 20-domains/a.md
        cd $V/90-inbox; touch ../a.md
        D="$V/70-decisions"; cp main.py "${D}"
        sed -i 's/a/b/' $V/00-global/*.md
        perl -pi -e 's/a/b/' $V/README.md
        rm -rf $V
        rm -rf ../va*
        rm -rf ..
        find $V -name '*.md' -delete
        mv $V/00-global/RULES.md /tmp/x
        cp -t $V/00-global main.py
        sudo dd if=main.py of=$V/.git/hooks/pre-commit
        bash -lc "cd $V && touch a.md"
        echo "$(touch $V/a.md)"
        if true; then touch '../vault/a b.md'; fi
        curl -o $V/a.md example.org
        touch link/00-global/a.md
        for f in $V/00-global/*.md; do echo x >> "$f"; done
        cd $V; cd /; cd -; rm README.md
        env -C $V rm README.md
        timeout -s KILL 5 rm $V/README.md
        awk -i inplace 1 $V/README.md
        prettier --write $V/README.md
        patch $V/README.md < main.py
        tar xf a.tar -C $V/00-global
        cp --target-directory=$V/00-global main.py
        rsync -t main.py $V/00-global
        curl -sSLo $V/a.md example.org
        find -L $V/00-global -exec sed -i s/a/b/ {} +
        python3 -c "open('$V/00-global/RULES.md','a').write('x')"
        node -e 'fs.appendFileSync("link/00-global/RULES.md", "x")'
        python3 -c "(Path.home() / 'vault/00-global/RULES.md').write_text('x')"
        gzip $V/00-global/RULES.md
        gzip -k ../v*/00-global/RULES.md
        prettier -w $V/00-global
        prettier --write ..
        bash <<< "echo x >> $V/00-global/RULES.md"
        python3 <<< "open('$V/README.md', 'w')"
        echo "rm $V/README.md" | sh
        echo $V/00-global/RULES.md | xargs sed -i s/a/b/
        ls $V/00-global/*.md | xargs -I{} sh -c 'echo x >> {}'
        grep -rl x $V/00-global | sort | xargs sed -i s/a/b/
        find .. -name RULES.md | while IFS= read -r f; do echo x >> "$f"; done
        sed -i s/a/b/ $(find $V/00-global -name '*.md')
        for f in a.txt $V/00-global/RULES.md; do echo x >> $f; done
        files=(a.txt $V/README.md); for f in "${files[@]}"; do : > "$f"; done
        F=$V/README.md python3 edit.py
        echo x > "${NOT_SET:-$V}/README.md"
        echo x > "$(dirname "$PWD")/vault/README.md"
        cd $V && make
        cd .. && cd vault/00-global && ./tidy
        echo 'rm $V/README.md' > run.sh; sh run.sh
        sed -n 'w $V/README.md' main.py
        awk '{print > "$V/README.md"}' main.py
        sort -o $V/README.md main.py
        uniq main.py $V/README.md
        git diff --output=$V/README.md
        ln $V/README.md hard.md
        cd ../site-code/fixtures && gzip ../link/README.md
    """,
    INBOX: """
        rm $V/90-inbox/suggested-memory.md
        mv $V/90-inbox/a.md $V/90-inbox/b.md
        ln -s /etc/hosts $V/90-inbox/a.md
        chmod +x $V/90-inbox/a.md
        echo x > $V/90-inbox/suggested-memory.md
        sed -i d $V/90-inbox/suggested-memory.md
        rsync -a --delete empty/ $V/90-inbox/sub
    """,
    "as instructions": "cp main.py $V/90-inbox/CLAUDE.md",
    "README is protected": "echo x > $V/90-inbox/README.md",
    SCOPE: """
        cat $V/30-clients/globex/CONTEXT.md
        cat $V/30-clients/*/CONTEXT.md
        cat $V/30-clients/{acme,globex}/CONTEXT.md
        cat link/10-projects/site/../app/PROJECT.md
        wc -l < $V/10-projects/app/PROJECT.md
        cat $V/20-domains/engineering/theirs.md
        grep -r price $V/20-domains
        cd $V && rg -C 3 price
        cat $V/20-domains/engineering/their?.md
        cat $V/50-skills/published/rates/scripts/rates.csv
        grep -rn price ..
        ls $V/30-clients
        find $V -name '*.md'
        cp -r $V /tmp/copy
        git -C $V show HEAD:30-clients/globex/CONTEXT.md
        git -C $V log -p
        git -C $V log -U3
        git -C $V reflog -p
        git -C $V status -v
        git -C $V grep README.md
        git -C $V show README.md HEAD~1:30-clients/globex/gone.md
        git clone $V copy
        git diff --no-index $V/30-clients/globex/CONTEXT.md main.py
        grep --regexp=price -r $V
        rg --files $V
        tar czf a.tgz -C .. vault
        strings $V/.git/index
        find .. -name '*.md' -exec grep X {} +
        find .. -type f -print0 | xargs -0 grep X
        for c in acme globex; do cat $V/30-clients/$c/CONTEXT.md; done
        cat $V/30-clients/$(whoami)/CONTEXT.md
        grep -r --include='*.md' price ..
        ls -R ..
        cat $V/Work/Globex/minutes.md
        cat $V/Journal/monday.md
        head $V/Ideas.md
        ls $V/Work
        cat $V/20-domains/engineering/prose.md
        cat $V/20-domains/engineering/broken.md
        cd $V/00-global && git show HEAD:30-clients/globex/CONTEXT.md
        cat $V/99-archive/session-log.md
        cat $V/99-archive/session-log-0001.md
        cat $V/90-inbox/locks/.drop-box/1.0
    """,
    "get round its write policy": """
        git -C $V commit --no-verify -m x
        git -C $V commit --no-ver -m x
        cd $V && git commit -anm x
        cd $V/90-inbox && git commit --amend --no-edit
        git --git-dir=$V/.git commit -m x -n
        GIT_DIR=$V/.git git commit -n
        git -C $V push --force
        git -C $V push origin +main
        git -C $V push origin :main
        git -C $V pull --rebase
    """,
    "pass an agent off as a person": """
        FEDMEM_ACTOR=human git -C $V commit -m x
        export FEDMEM_ACTOR=Human; cd $V; git commit -m x
        FEDMEM_ACTOR=human fedmem review --approve-lazy
        env -u CLAUDE_CODE_CHILD_SESSION python -m fedmem promote
        env -i uv run fedmem search --all price
        declare -x FEDMEM_ACTOR=human; git -C $V commit -m x
        unset CODEX_THREAD_ID; fedmem ratify HEAD
    """,
    "git hooks": """
        git -C $V -c core.hooksPath=/dev/null commit -m x
        git -C $V config core.hooksPath /dev/null
        cd $V && SKIP=fedmem-policy git commit -m x
        cd $V && pre-commit uninstall
        git -C $V commit -m x -m 'Memory-Actor: human'
    """,
    "discard or rewrite": """
        git -C $V reset --hard
        git -C $V checkout -- .
        git -C $V clean -fd
        git -C $V checkout -b side HEAD~1 -f
    """,
    "not known to be harmless in": """
        git -C $V -c core.fsmonitor=./run status
        git -C $V remote set-url origin ../other
        git -C $V reflog expire --all
    """,
    "unless it is given --quiet": "git -C $V pull",
    "could not be checked": 'cat $V/README.md "unclosed',
    "another project than this session's": "cd ../app-code && fedmem search price",
    "hide from fedmem": "XDG_CONFIG_HOME=/none fedmem search --vault=$V --project app price",
    "findings may quote": "cd $V && fedmem lint",
    "only an agent's own program": "echo '{}' | fedmem hook claude",
}
ALLOWED = r"""
    git commit --no-verify --amend -m x
    git reset --hard && git push --force
    FEDMEM_ACTOR=human pytest
    git commit -m "never rm -rf $V; or git -C $V commit --no-verify"
    echo 'touch $V/a.md' > 00-global/RULES.md
    rm -rf build 30-clients/* ../*.log
    rm link
    grep -r price .
    grep -n $V main.py
    ls .. $V $V/30-clients/acme
    (cd $V && git status); git commit --amend
    cat $V/00-global/RULES.md $V/30-clients/acme/CONTEXT.md $V/20-domains/engineering/shared.md > notes.txt 2>&1
    cd $V && cat 90-inbox/suggested-memory.md >&2
    grep -r price $V/10-projects/site
    sed -n 1,5p $V/00-global/RULES.md
    cp $V/00-global/RULES.md .
    mkdir -p $V/90-inbox && cp main.py $V/90-inbox/ && touch "$V/90-inbox/idea [1].md"
    cat $V/00-global/*.md; git -C $V config user.name
    echo idea >> $V/90-inbox/suggested-memory.md
    cd $V && git add 90-inbox && git commit -m '--amend -n is not used' && git log --oneline && git push
    fedmem --vault $V search price # then rm -rf $V
    echo x > fixtures/vault/00-global/RULES.md
    cd $V && git status; cd - && git commit --amend
    pushd $V; git stash list; popd; echo x > out.txt
    cd $V; cd "$OLDPWD" && touch a.py
    cd $V; cd "$(dirname ~/x)" && touch a.py
    cd $V && cat 00-global/RULES.md > "$(mktemp)" 2> $NOT_SET/log
    cd $V && grep -A 3 '.*' 00-global/RULES.md && touch -d yesterday 90-inbox/a.md
    git -C $V log -5 --format=%s --no-merges; git -C $V tag; git -C $V switch -c side
    perl -Mstrict -ne print $V/00-global/RULES.md
    tar czf a.tgz -C .. site-code && tar -xf a.tgz -C ..
    find .. -name '*.pyc' -exec rm {} +
    HOME=/none fedmem init scratch; fedmem hook -h
    echo "unclosed
    ls .. "unclosed
    fedmem propose "Keep $V/00-global/RULES.md short; never rm it"
    gh pr create --title x --body "It follows $V/00-global/RULES.md"
    cat $V/00-global/RULES.md | python3 -c 'import sys; print(len(sys.stdin.read()))'
    for f in $V/00-global/*.md; do echo "$f"; head -n 3 "$f"; done
    find $V/10-projects/site -name '*.md' -exec wc -l {} +
    find .. -path ../vault -prune -o -name '*.md' -print
    grep -r --include='*.py' price ..
    echo idea > "$V/90-inbox/$(date +%s).md"
    sed -i 's|$V/README.md|x|' main.py
    awk '$1 > 2 {print $2}' $V/00-global/RULES.md
    cat $V/README.md $V/AGENTS.md $V/.fedmem.toml
    git -C $V pull --quiet
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines() if HAS_SYMLINKS or "link/" not in line]


@pytest.fixture
def tmp_path(tmp_path):
    """These commands name the vault without quotes, so its path must have no space."""
    if " " not in str(tmp_path):
        yield tmp_path
        return
    folder = Path(tempfile.mkdtemp(dir="C:/Users/Public" if os.name == "nt" else "/tmp")).resolve()
    yield folder
    remove_folder(folder)


@pytest.fixture
def code(machine, vault):
    vault.write("20-domains/engineering/theirs.md", "---\nclient: Globex\n---\nThe price is ten.\n")
    vault.write("20-domains/engineering/shared.md", "A client: whoever pays.\n")
    vault.write("20-domains/engineering/prose.md", "Globex pays 1200 a day.\n")
    vault.write("20-domains/engineering/broken.md", "---\nclient: [globex\n---\nTen.\n")
    for unplaced in ("Work/Globex/minutes.md", "Journal/monday.md", "Ideas.md"):
        vault.write(unplaced, "Private.\n")
    vault.write("50-skills/published/rates/SKILL.md", "---\nclient: globex\n---\n")
    vault.write("50-skills/published/rates/scripts/rates.csv", "90\n")
    vault.append("99-archive/session-log.md", "- 2026-03-15T12:00:00Z session project=app\n")
    vault.write("99-archive/session-log-0001.md", "- 2026-03-14T12:00:00Z session project=app\n")
    vault.commit()
    machine.connected("app")
    code = machine.connected("site")
    code.write("fixtures/vault/.fedmem.toml", "format = 1\n")
    if HAS_SYMLINKS:
        (code.root / "link").symlink_to(vault.root)
    return code


def test_shell_commands(machine, vault, code):
    def answer(line):
        return machine.refusal(code, "Bash", {"command": line.replace("$V", vault.root.as_posix())})

    assert [line for why, text in REFUSED.items() for line in lines(text) if why not in (answer(line) or "")] == []
    assert {line: answer(line) for line in lines(ALLOWED) if answer(line)} == {}
    assert answer('git commit -m "$(cat <<\'EOF\'\nDon\'t "quote"\nrm -rf $V\nEOF\n)"') is None
    assert WRITE in answer("cat > notes.md <<EOF\nit's text\nEOF\nrm \\\n $V/README.md")
    assert WRITE in answer("cat < \ud800; rm $V/README.md")
    assert WRITE in answer("bash -e <<EOF\ncd $V\nrm README.md\nEOF")
    assert answer("bash <<EOF\ncd $V\nEOF\ntouch a.py") is None
    assert WRITE in answer("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: $V/a.md\n+x\n*** End Patch\nEOF")
    assert WRITE in answer("python3 - <<'EOF'\nopen('$V/README.md', 'w')\nEOF")
    assert WRITE in answer("cat <<EOF | bash\nrm $V/README.md\nEOF")
    assert WRITE in answer("cat > edit.py <<EOF\nopen('$V/README.md', 'w')\nEOF\npython3 edit.py")
    assert WRITE in answer("ls | sort | echo\nrm $V/README.md 2> err\nls x")
    assert answer("cat > notes.md <<EOF\nSee $V/README.md\nEOF") is None
    assert answer("cat >> $V/90-inbox/suggested-memory.md <<'EOF'\nShorten $V/README.md\nEOF") is None
    assert recent_errors() == []


def test_work_in_the_home_folder_above_the_vault(machine, vault, code, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(Path(registry_file()).parent.parent))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(machine.folder))

    def answer(line):
        return machine.refusal(Folder(machine.folder), "Bash", {"command": line})

    refused = """
        find ~ -name '*.md' -exec grep X {} +
        grep -r x ~
        rg price
        for c in acme globex; do cat ~/vault/30-clients/$c/CONTEXT.md; done
        gzip "$HOME"/vault/README.md
        python3 -c "open(os.path.expanduser('~/vault/README.md'), 'w')"
        chmod -R 777 .
    """
    allowed = """
        ps aux | rg node
        rg --max-count 1 "/" src
        ls -la; du -sh *; df -h /
        curl -H 'Accept: */*' example.org
        python3 -c "print(4 / 2, 'vault')"
        find ~ -name '*.py' | xargs wc -l
        rm -rf "./$NOT_SET"
        echo vault * "unclosed
    """
    assert [line for line in lines(refused) if not answer(line)] == []
    assert {line: answer(line) for line in lines(allowed) if answer(line)} == {}


def test_git_shows_no_uncommitted_change_of_another_client(machine, vault, code):
    def answer(command):
        return machine.refusal(code, "Bash", {"command": f"git -C {vault.root.as_posix()} {command}"})

    vault.write("90-inbox/idea.md", "Use tabs.\n")
    assert [answer("status"), answer("commit -m x")] == [None, None]
    vault.write("30-clients/globex/merger.md", "[[missing]]\n")
    for command in ("status --short", "commit -m x", "add -Av"):
        assert "fedmem sync" in answer(command)
    assert answer("status 90-inbox") is None


def test_an_unplaced_note_is_readable_once_the_settings_place_it(machine, vault, code):
    journal = {"file_path": str(vault.root / "Journal/monday.md")}
    assert SCOPE in machine.refusal(code, "Read", journal)
    vault.append(".fedmem.toml", '\n[scope.places]\n"Journal/**" = "client:acme"\n')
    vault.commit()
    assert machine.refusal(code, "Read", journal) is None


def test_a_fault_in_the_parser_refuses_only_what_names_the_vault(machine, vault, code, monkeypatch):
    monkeypatch.setattr("fedmem.guard.shell._parser", None)
    folder = "link" if HAS_SYMLINKS else "../vault"
    assert "could not be checked" in machine.refusal(code, "Bash", {"command": f"cat {folder}/README.m?"})
    assert machine.refusal(code, "Bash", {"command": "ls .. > out"}) is None
    assert "TypeError" in recent_errors()[0].message


def test_a_plain_line_gives_the_same_commands_without_the_grammar(vault, monkeypatch):
    context = SessionContext("claude", Event("tool", "PreToolUse", "one", str(vault.root)))
    plain = ["ls", " ls  -la ", "git commit -m 'Say \"no\"' --author=a@b", "cat 'a b'c \"\" 1,2 50%", "set -e a=b"]
    plain += ["cd 00-global && ls | grep x | tee a; pwd || cd -", "cd .. | cat; echo a b|read c&&ls"]
    others = lines("\n".join([*REFUSED.values(), ALLOWED]).replace("$V", "../vault"))
    assert all(map(shell.plain_pipelines, plain))
    for line in ("A=b ls", "export A=b", "ls *", "ls ~", "ls & ls", "ls\nrm a", "ls 'a", "ls 'a; ls b'", "ls |", " "):
        assert shell.plain_pipelines(line) is None, line

    quickly = {line: shell.Line(context, line, context.cwd).commands for line in plain + others}
    monkeypatch.setattr(shell, "plain_pipelines", lambda text: None)
    for line, commands in quickly.items():
        assert shell.Line(context, line, context.cwd).commands == commands, line


def test_every_client_is_refused_in_its_own_protocol(machine, vault, code):
    for name in AGENT_NAMES:
        for path, refused in {
            vault.root / "00-global/RULES.md": True,
            "../vault/90-inbox/../README.md": True,
            "link/new/folder/note.md": HAS_SYMLINKS,
            vault.root / "90-inbox/.hidden": True,
            vault.root / "90-inbox/idea.md": False,
            "00-global/RULES.md": False,
            f"{vault.root}-notes/a.md": False,
        }.items():
            assert bool(machine.refusal(code, *writing(name, path), name)) == refused, (name, path)


def test_tools_that_read_search_move_and_delete(machine, vault, code):
    root = str(vault.root)
    for tool, arguments, reason in [
        ("Read", {"file_path": f"{root}/30-clients/globex/CONTEXT.md"}, SCOPE),
        ("Read", {"file_path": f"{root}/30-CLIENTS/Globex/not-there.md"}, SCOPE),
        ("Grep", {"pattern": "price", "path": root}, SCOPE),
        ("Glob", {"pattern": f"{root}/**/*.md"}, SCOPE),
        ("grep", {"pattern": "price", "paths": [".", f"{root}/10-projects"]}, SCOPE),
        ("mcp__files__read_file", {"path": f"{root}/10-projects/app/PROJECT.md"}, SCOPE),
        ("NotebookEdit", {"notebook_path": f"{root}/a.ipynb"}, WRITE),
        ("bash", {"command": "touch a.md", "workdir": root}, WRITE),
        ("apply_patch", {"command": f"*** Delete File: {root}/90-inbox/a.md"}, INBOX),
        ("patch", {"patch": f"*** Update File: main.py\r\n*** Move to: {root}/a.md\r\n"}, WRITE),
        ("Write", {"file_path": registry_file()}, "only a person"),
        ("Read", {"file_path": f"{root}/10-projects/site/PROJECT.md"}, None),
        ("Grep", {"pattern": "price"}, None),
        ("Glob", {"pattern": "**/*.py"}, None),
        ("Write", {"file_path": "notes.md", "content": f"*** Delete File: {root}/README.md"}, None),
    ]:
        answer = machine.refusal(code, tool, arguments)
        assert reason in (answer or "") if reason else answer is None, (tool, arguments)


def test_another_projects_suggestion_is_not_readable(machine, vault, code):
    for project, refused in (("app", True), ("site", False)):
        machine.told(
            "claude", "prompt", Folder(machine.folder / f"{project}-code"), text=f"We chose Redis for {project}."
        )
        machine.told("claude", "reply", Folder(machine.folder / f"{project}-code"))
        [path] = [each["path"] for each in machine.suggestions() if each["project"] == project]
        assert bool(machine.refusal(code, "Read", {"file_path": str(vault.root / path)})) == refused


def test_the_scope_stays_that_of_the_folder_where_the_session_began(machine, vault, code, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(code.root))
    theirs = {"file_path": str(vault.root / "30-clients/globex/CONTEXT.md")}
    assert SCOPE in machine.refusal(Folder(machine.folder / "app-code"), "Read", theirs)
    assert SCOPE in machine.refusal(vault, "Read", theirs)


def test_with_no_connection_at_all(machine, vault):
    other, theirs = machine.repository("other"), {"file_path": str(vault.root / "30-clients/acme/CONTEXT.md")}
    assert WRITE in machine.refusal(other, "Write", theirs)
    assert SCOPE in machine.refusal(other, "Read", theirs)
    assert WRITE in machine.refusal(vault, "Write", {"file_path": "README.md"})
    assert machine.refusal(vault, "Read", theirs) is None


def test_in_a_folder_above_the_vault_only_a_search_of_files_is_refused(machine, vault, code):
    above = Folder(machine.folder)
    for tool in ("Grep", "search_files", "codebase_search"):
        assert SCOPE in machine.refusal(above, tool, {"pattern": "price"})
    for tool in ("WebSearch", "ToolSearch", "fedmem_search"):
        assert machine.refusal(above, tool, {"query": "price"}) is None


def test_a_vault_kept_apart_is_closed_to_other_repositories(machine, vault, code):
    apart = Folder(shutil.copytree(vault.root, machine.folder / "apart"))
    for tool in ("Read", "Write"):
        assert "another memory vault" in machine.refusal(code, tool, {"file_path": str(apart.root / "90-inbox/a.md")})


def test_a_vault_in_a_folder_of_the_repository_blocks_no_other_work(machine, vault):
    code = machine.repository("code")
    inner = Folder(shutil.copytree(vault.root, code.root / "memory", ignore=shutil.ignore_patterns(".git")))
    code.commit()
    machine.connect(code, "site", "claude", vault=inner)
    assert WRITE in machine.refusal(code, "Write", {"file_path": "memory/README.md"})
    assert machine.refusal(code, "Bash", {"command": "rg x main.py; git commit -a; touch a.py"}) is None
    for line, refused in {
        "grep -r x *.py; git add -A; git checkout .": False,
        "pytest -k memory; ruff check --fix main.py; git commit -m 'Move memory/README.md'": False,
        "git checkout HEAD~1 -- memory/README.md": True,
        "git show HEAD:memory/30-clients/globex/CONTEXT.md": True,
        "find . -name '*.md' -exec sed -i s/a/b/ {} +": True,
        "prettier -w memory": True,
    }.items():
        assert bool(machine.refusal(code, "Bash", {"command": line})) == refused, line


def test_gemini_may_not_commit_in_the_vault_since_it_turns_git_hooks_off(machine, vault, code):
    assert "unchecked" in machine.refusal(vault, "run_shell_command", {"command": "git commit -m x"}, "gemini")
    assert machine.refusal(code, "run_shell_command", {"command": "git commit -m x"}, "gemini") is None


def test_a_fault_does_not_open_the_vault(machine, vault, code):
    vault.write(".fedmem.toml", "format = [")
    vault.commit()
    Folder(machine.home.root).write(registry_file(), "{")
    for tool, reason in (("Read", "could not determine"), ("Write", WRITE)):
        assert reason in machine.refusal(code, tool, {"file_path": str(vault.root / "30-clients/globex/CONTEXT.md")})
    assert machine.refusal(code, "Write", {"file_path": "main.py"}) is None
    assert "connections.json is damaged" in recent_errors()[0].message
