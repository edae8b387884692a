"""Deciding whether an agent's tool call may go ahead.

`tool_call.py` runs the steps. For a shell command they are:

1. `mentions.py` tells cheaply whether the line may touch a vault. If not, it goes ahead.
2. `scripts.py` has it parsed into `Command`s: by `shell.py`, with help from `wrappers.py` and `find.py`, or by
   `powershell.py`, with help from `cmdlets.py`.
3. `programs.py`, the allow-list, says how each command uses files, and `git_uses.py` does so for git.
   `outer_git.py` adds what git would do to a vault that is a folder of the repository, which it learns from
   `git_output.py` and `git_changes.py`. `bypass.py` refuses the uses of git and fedmem that get round the checks.
4. `locations.py` finds where in a vault each use leads.
5. `vault_access.py` asks `access.py` about each of those places.

Any other tool starts at `file_access.py`, and goes on from step 4.
"""
