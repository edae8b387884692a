"""The words in Obsidian's two kinds of drawing, whose files are otherwise data."""

import json
import re

_TEXT_ELEMENTS = re.compile(r"^#+ Text Elements\n(?P<text>.*?)(?=^#+ |^%%|\Z)", re.MULTILINE | re.DOTALL)
_DRAWING_DATA = re.compile(r"^(?:%%|#+ (?:Excalidraw Data|Text Elements|Drawing)$)", re.MULTILINE)
_PLUGIN_NOTICE = r"(?m)^==⚠.*"
_BLOCK_ID = r"(?m) \^[\w-]{8}$"


def is_canvas(path: str) -> bool:
    return path.lower().endswith(".canvas")


def canvas_words(text: str) -> str:
    """Return a canvas's cards and labels as Markdown, or an empty string if the file is no canvas."""
    try:
        canvas = json.loads(text)
        items = [*canvas.get("nodes", ()), *canvas.get("edges", ())]
        values = [item.get("text") or item.get("label") for item in items]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return ""
    words = "\n\n".join(value for value in values if isinstance(value, str))
    return words.encode(errors="replace").decode()


def excalidraw_words(body: str) -> str:
    """Return the prose above an Excalidraw drawing, followed by the words that are written in it."""
    prose = _DRAWING_DATA.split(body, maxsplit=1)[0]
    elements = _TEXT_ELEMENTS.search(body)
    drawn = re.sub(_BLOCK_ID, "", elements["text"]) if elements else ""
    return re.sub(_PLUGIN_NOTICE, "", prose).strip() + "\n\n" + drawn
