"""The entries of a file such as MEMORY.md: the smallest parts that can be left out while the rest still makes sense."""

import re

_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"
_OWN_LINE = r"\s*(?:#{1,6}\s|\||§|---|```|~~~|<!--|[*_]*\w[\w -]{0,30}[*_]*::?[*_]*(?:\s|$))"


def lines_of_entries(lines: list[str], indexes: set[int]) -> set[int]:
    """Return the indexes of all the lines of the entries that hold any of these lines."""
    found: set[int] = set()
    for entry in split_entries(lines):
        if not indexes.isdisjoint(entry):
            found.update(range(entry.start, _end_of_subject(lines, entry)))
    return found


def split_entries(lines: list[str]) -> list[range]:
    """Split lines into entries: a list item with all that is nested in it, a paragraph, a heading or a table's row."""
    entries: list[range] = []
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        if entries and _continues(lines, entries[-1], index):
            entries[-1] = range(entries[-1].start, index + 1)
        else:
            entries.append(range(index, index + 1))
    return entries


def _continues(lines: list[str], entry: range, index: int) -> bool:
    first, line = lines[entry.start], lines[index]
    if re.match(_LIST_ITEM, first) and _indent(line) > _indent(first):
        return True
    if index > entry.stop or first.startswith(("#", "|", "§", "---")) or first.rstrip().endswith("-->"):
        return False
    return not re.match(_LIST_ITEM, line) and not re.match(_OWN_LINE, line)


def _end_of_subject(lines: list[str], entry: range) -> int:
    """Return where an entry ends, counting the section under a subheading and the list after a colon."""
    end = entry.stop
    heading = re.match(r"(#{2,6})\s", lines[entry.start])
    if heading:
        while end < len(lines) and not re.match(rf"#{{1,{len(heading[1])}}}\s", lines[end]):
            end += 1
    elif lines[end - 1].rstrip("*_ ").endswith(":") and not re.match(_LIST_ITEM, lines[entry.start]):
        while end < len(lines) and re.match(rf"{_LIST_ITEM}|\s|$", lines[end]):
            end += 1
    return end


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
