"""Packs that keep being marked bad."""

from collections.abc import Iterator

from fedmem.lint.model import TOP, Finding, Rule
from fedmem.lint.view import View
from fedmem.vault import layout
from fedmem.vault.pack_usage import flagged_packs

_PACK = f"{layout.PACKS}/code-work.md"


def _log(*marks: str) -> dict[str, str]:
    rows = (f"- 2026-03-0{day}T09:00:00Z {mark} pack={_PACK}\n" for day, mark in enumerate(marks, 1))
    return {layout.PACK_USAGE_LOG: "".join(rows)}


FLAGGED = Rule(
    "pack/flagged",
    "warning",
    "A pack was marked bad three times in a row.",
    "Agents go on loading a pack that misleads them until someone mends it. A useful or partial mark ends the run.",
    bad=_log("bad", "bad", "bad"),
    good=_log("bad", "bad", "bad", "useful"),
)
RULES = [FLAGGED]


def check_vault(view: View) -> Iterator[Finding]:
    for path, run in flagged_packs(view.snapshot).items():
        remedy = f"Mend it, then run `fedmem context {layout.stem(path)} --mark useful`."
        yield FLAGGED.at(path, TOP, f"the pack was marked bad {run} times in a row", remedy)
