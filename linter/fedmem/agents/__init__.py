"""The agents that fedmem works with, such as Claude Code and Codex.

Everything that fedmem knows about one agent is in that agent's file. `model.py` lists the steps to add one.

Hooks import these files before every tool call, and every command imports all of them. They must therefore stay quick
to import: they use os.path and not pathlib, and import sqlite3 and tomllib only inside functions.
"""
