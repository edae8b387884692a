"""What the owner has added to the contract, or changed in it. The stock text is a manual, and holds no memory."""

from fedmem.index.reader import Reader
from fedmem.markdown.blocks import outline
from fedmem.resources import PACKAGE, data_root
from fedmem.vault import layout

# A vault keeps the contract that it was made with until it is updated, so each released text counts as stock.
_STOCK_FILES = (data_root() / "template" / f"{layout.CONTRACT}.jinja", PACKAGE / "recall" / "contract-0.1.0.txt")


def owners_text(reader: Reader) -> str:
    """Return the lines and code blocks of the contract that no template has."""
    contracts = reader.documents_at([layout.CONTRACT])
    if not contracts:
        return ""
    text = contracts[0].body
    stock_texts = [file.read_text(encoding="utf-8").strip() for file in _STOCK_FILES]
    if text in stock_texts:
        return ""

    stock: set[str] = set()
    for stock_text in stock_texts:
        stock.update(map(_wording, _parts(stock_text)))
    return "\n".join(part for part in _parts(contracts[0].untitled) if _wording(part) not in stock)


def _parts(text: str) -> list[str]:
    """Split a text into its lines, except that a fenced code block stays in one part."""
    parts = []
    done = 0
    for block in outline(text).code_blocks:
        if block.fenced:
            parts += text[done : block.start].split("\n")
            parts.append(text[block.start : block.end].rstrip())
            done = block.end
    parts += text[done:].split("\n")
    return [part for part in parts if part.strip()]


def _wording(part: str) -> str:
    """Ignore spacing and list markers, which change when a step is inserted or an editor formats the file."""
    return " ".join(part.lstrip("-*+.)0123456789 \t").split())
