"""The drop box takes whatever bytes an agent's tools append."""

import random

import pytest

from fedmem.inbox import drop_box
from fedmem.inbox.pending import pending_suggestions
from fedmem.vault import layout
from fedmem.vault.vault import Vault

PIECES = [
    *b"--- --- --- ``` ~~~ ## <!-- --> - # [ { \" ' &a *a !!binary |".split(),
    *b"\0 \xff \xc3 \xef\xbb\xbf \xff\xfe \x1b[2J".split(),
    *b"type:,risk: low,id: ../x,tags: [,ttl_days: 1e999,date: 2026-13-45,source: ,supersedes: ,fault: ".split(b","),
    *[b"\n"] * 12,
    b"\r\n",
    b"\r",
    b" ",
    "ação\u2028".encode(),
    "wide".encode("utf-16"),
]


@pytest.mark.parametrize("seed", range(4))
def test_no_bytes_lose_the_words_among_them(vault, seed):
    rng, box = random.Random(seed), vault.root / layout.DROP_BOX
    for round_ in range(8):
        words = [f"word{round_}x{number}z".encode() for number in range(6)]
        with box.open("ab") as stream:
            stream.write(b"Note.\n")  # the first bytes tell UTF-8 from UTF-16
            stream.writelines(b"".join(rng.choices(PIECES, k=12)) + b"\n" + word + b"\n" for word in words)
        listed = {each.suggestion.id for each in pending_suggestions(Vault(vault.root))}
        drop_box.empty(Vault(vault.root))
        assert {each.suggestion.id for each in pending_suggestions(Vault(vault.root))} == listed
        kept = b"".join(file.read_bytes() for file in box.parent.glob("*.md") if file != box)
        assert [word for word in words if word not in kept] == []
