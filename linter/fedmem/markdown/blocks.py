"""What Markdown's structure says about a note's body."""

import re
from functools import cache
from typing import Any, NamedTuple

_COMMENT = r"(?s)<!--.*?(?:-->|\Z)|%%.*?%%"


class Outline(NamedTuple):
    """Offsets count characters of the body, and both copies of it keep its length and lines."""

    source: str  # the body, with code blanked
    prose: str  # the body, with code and comments blanked
    headings: list[tuple[int, int, str]]  # offset, level, text
    links: list[tuple[int, int, str]]  # start, end and destination of Markdown links and images


@cache
def _parser() -> Any:
    import pyromark

    options = pyromark.Options
    return pyromark.Markdown(options=options.ENABLE_TABLES | options.ENABLE_FOOTNOTES | options.ENABLE_MATH)


def outline(body: str) -> Outline:
    code: list[tuple[int, int]] = []
    headings: list[tuple[int, int, int]] = []
    links: list[tuple[int, int, str]] = []
    for event, span in _parser().events_with_range(body, merge_text=True):
        if "Start" in event:
            tag = event["Start"]
            if type(tag) is str:
                continue
            if "Heading" in tag:
                headings.append((span["start"], span["end"], int(tag["Heading"]["level"][1])))
            elif "CodeBlock" in tag:
                code.append((span["start"], span["end"]))
            elif (link := tag.get("Link") or tag.get("Image")) and link["link_type"] != "Email":
                links.append((span["start"], span["end"], link["dest_url"]))
        elif (
            "Code" in event or "DisplayMath" in event or ("InlineMath" in event and not _is_price(event["InlineMath"]))
        ):
            code.append((span["start"], span["end"]))
    if not body.isascii():
        spans = [*code, *(row[:2] for row in headings), *(row[:2] for row in links)]
        at = _character_offsets(body, [offset for span in spans for offset in span])
        code = [(at[start], at[end]) for start, end in code]
        headings = [(at[start], at[end], level) for start, end, level in headings]
        links = [(at[start], at[end], url) for start, end, url in links]
    prose = source = _blank(body, code)
    if "<!--" in source or "%%" in source:
        prose = _blank(source, [match.span() for match in re.finditer(_COMMENT, source)])
        links = [link for link in links if prose[link[0]] != " "]
    titles = [(start, level, _heading_text(body[start:end])) for start, end, level in headings]
    return Outline(source, prose, titles, links)


def _is_price(formula: str) -> bool:
    """Between the dollar signs of `R$50 or R$60` stands prose, not a formula."""
    return formula[0].isdigit() and " " in formula


def _heading_text(written: str) -> str:
    if written[0] == "#":
        text = written.lstrip("#").strip()
        unclosed = text.rstrip("#")
        return unclosed.rstrip() if unclosed.endswith(" ") else text
    return written.strip().rpartition("\n")[0].strip()  # underlined


def _character_offsets(text: str, byte_offsets: list[int]) -> dict[int, int]:
    data, result, previous, characters = text.encode(), {}, 0, 0
    for offset in sorted(byte_offsets):
        characters += len(data[previous:offset].decode())
        result[offset], previous = characters, offset
    return result


def _blank(text: str, spans: list[tuple[int, int]]) -> str:
    parts: list[str] = []
    done = 0
    for start, end in spans:
        parts += text[done:start], "\n".join(" " * len(line) for line in text[start:end].split("\n"))
        done = end
    return "".join(parts) + text[done:] if parts else text
