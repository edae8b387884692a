"""What can be wrong with a machine. Each function runs one command under one condition."""

import os
import random
import shlex
import shutil
import sys
from pathlib import Path

from tests.support import remove_folder

CTRL_C = "os.killpg(0, signal.SIGINT)"  # each command has a process group of its own
DISK_BYTES = 16 * 1024 * 1024
CONFINED = ("bwrap", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/")
# The world is copied to a small disk, which is then filled. What the command left there is copied out.
ON_FULL_DISK = """
world=$1 saved=$2 left=$3 folder=$4 room=$5; shift 5
cp -a "$saved/." "$world" && head -c "$room" /dev/zero >"$world/room" || exit 99
cat /dev/zero >"$world/filler" 2>/dev/null; rm "$world/room"
cd "$folder" && "$@"; code=$?
rm "$world/filler" && cp -a "$world" "$left" && exit $code
"""
# Stands before git on PATH, and presses Ctrl-C when git is asked for something.
INTERRUPTING_GIT = """#!/bin/sh
echo >>"$0.calls"
[ "$(wc -l <"$0.calls")" -eq {call} ] && kill -INT 0
exec {git} "$@"
"""


def nothing_wrong(world, command):
    return world.run(command)


def full_disk(world, command, room=0):
    left = world.root.with_name("left")
    script = ("sh", "-c", ON_FULL_DISK, "sh", world.root, world.saved, left, world.folder(command), room)
    done = world.run(command, through=(*CONFINED, "--size", DISK_BYTES, "--tmpfs", world.root, *script))
    remove_folder(world.root)
    left.rename(world.root)
    return done


def nearly_full_disk(world, command):
    """There is room for a part of the job."""
    return full_disk(world, command, room=44 * 1024)


def full_temporary_folder(world, command):
    (folder := world.root / "tmp").mkdir()
    return world.run(command, through=(*CONFINED, "--size", 4096, "--tmpfs", folder), env={"TMPDIR": str(folder)})


def read_only_vault(world, command):
    return world.run(command, through=(*CONFINED, "--ro-bind", world.vault.root, world.vault.root))


def read_only_home(world, command):
    shutil.rmtree(world.home.root / ".local")
    return world.run(command, through=(*CONFINED, "--ro-bind", world.home.root, world.home.root))


def damaged_state(world, command, content=None):
    """Every file that fedmem keeps for itself, but for the list of connections."""
    for name in ("arrivals.json", "harvest.sqlite", "drop-box/1.2~"):
        world.vault.write(f".git/fedmem/{name}", "")
    folders = [world.vault.root / ".git/fedmem", *world.home.root.glob(".*/**/fedmem")]
    for file in (file for folder in folders for file in folder.rglob("*") if file.is_file()):
        if file.name != "connections.json":
            file.write_bytes(random.Random(1).randbytes(5000) if content is None else content)
    return world.run(command)


def misshapen_state(world, command):
    return damaged_state(world, command, b'{"time": "2026-03-15", "outcome": 1, "detail": [2]}')


def damaged_connections(world, command):
    world.home.write(".config/fedmem/connections.json", b'{"connections": [{"repos\xff')
    return world.run(command)


def no_git(world, command):
    return world.run(command, env={"PATH": str(Path(sys.executable).parent)})


def no_identity(world, command):
    world.home.write("nobody", "[user]\nuseConfigOnly = true\n")
    return world.run(command, env={"GIT_CONFIG_GLOBAL": str(world.home.root / "nobody")})


def no_repository(world, command):
    remove_folder(world.vault.root / ".git")
    return world.run(command)


def no_commit(world, command):
    remove_folder(world.vault.root / ".git")
    world.vault.git("init", "-q")
    return world.run(command)


def closed_pipe(world, command):
    """As in `fedmem status 2>&1 | head -0`."""
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        return world.run(command, stdout=pipe, stderr=pipe)


def closed_streams(world, command):
    return world.run(command, through=("sh", "-c", 'exec "$@" <&- >&-', "sh"))


def interrupted(world, command, call=1):
    git = world.home.write("bin/git", INTERRUPTING_GIT.format(call=call, git=shlex.quote(shutil.which("git"))))
    git.chmod(0o755)
    return world.run(command, env={"PATH": f"{git.parent}{os.pathsep}{world.env['PATH']}"})


def interrupted_later(world, command):
    return interrupted(world, command, call=15)


def ascii_locale(world, command):
    return world.run(command, env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"})


def deleted_folder(world, command):
    (gone := world.code.root / "gone").mkdir()
    through = ("sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh")
    return world.run(command, through=through, cwd=gone, env={"FEDMEM_VAULT": str(world.vault.root)})


def interrupted_at_start(world, command):
    hook = f"lambda event, about: event == 'import' and about[0] == 'click' and {CTRL_C}"
    return _after_running(f"sys.addaudithook({hook})", world, command)


def interrupted_as_a_worker_starts(world, command):
    return _after_running(f"os.register_at_fork(after_in_child=lambda: {CTRL_C})", world, command)


def _after_running(code, world, command):
    folder = world.home.write("site/sitecustomize.py", f"import os, signal, sys\n{code}\n").parent
    return world.run(command, env={"PYTHONPATH": str(folder)})
