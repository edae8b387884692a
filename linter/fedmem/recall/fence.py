"""The fence around injected text, by which an agent tells it from its user's words and capture strips it."""

import re

_TAG = "fedmem-memory"


def fenced(kind: str, text: str) -> str:
    return f'<{_TAG} kind="{kind}">\n{defused(text)}\n</{_TAG}>'


def defused(text: str) -> str:
    """The text, as long as it was, with nothing in it that could pass for the fence's tag."""
    return re.sub(r"[<＜﹤](?=[\W_]{0,40}fedmem[\W_]{0,9}memory)", "‹", text, flags=re.IGNORECASE)
