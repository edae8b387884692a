"""Seeded vaults to measure on.

Both shapes have three domains, the clients acme and globex with their projects site and app, and one decision to
twenty notes. `plain` notes are about 1.4 KB, with frontmatter and three links. `dense` has a fifth as many notes,
each about 9 KB, with Chinese text, hashes, URLs and forty links, a tenth of which dangle.
"""

import itertools
import random
from pathlib import Path

ANSWERS = {"owner": "Vault Owner", "projects": "site, app", "clients": "acme, globex"}
DOMAINS = ("engineering", "writing", "research")
CLIENTS = {"site": "acme", "app": "globex"}
NOTE = "20-domains/engineering/0/note-0.md"  # one that every vault has

_COMMON = (
    "the of and to a in is that for it with as on be we this by are from or not at but when each after before "
    "queue retry cache deploy schema index client server latency budget review draft release migration token "
    "password key secret session worker request timeout batch report audit design outline survey sample method"
)


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
        rare = {"".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(20_000)}
        self.words = _COMMON.split() + sorted(rare)
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def sentence(self, length: int = 12) -> str:
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length)).capitalize() + "."

    def paragraph(self, sentences: int) -> str:
        return " ".join(self.sentence() for _ in range(sentences))

    def chinese(self, length: int) -> str:
        return "".join(chr(0x4E00 + int(self.random.paretovariate(0.4)) % 3000) for _ in range(length)) + "。"

    def hexadecimal(self, digits: int) -> str:
        return f"{self.random.getrandbits(4 * digits):0{digits}x}"


def fill(root: Path, notes: int, shape: str) -> None:
    writer = _Writer(notes)
    count = notes if shape == "plain" else max(notes // 5, 20)
    shared = [number for number in range(count) if number % 20 < 15]
    for project, client in CLIENTS.items():
        text = f"---\nclient: {client}\ndomains: [engineering, writing]\npacks: [code-work]\n---\n# {project}\n"
        _write(root / "10-projects" / project / "PROJECT.md", text)
    for number in range(count):
        domain = DOMAINS[number % 3]
        body = (_plain if shape == "plain" else _dense)(writer, shared)
        if number % 20 == 19:
            fields = f"id: ADR-{number:06}\ndate: 2026-03-{number % 28 + 1:02}\nstatus: approved\nowner: Vault Owner"
            path = f"70-decisions/ADR-{number:06}.md"
        else:
            tags = ", ".join(writer.random.sample(writer.words[30:90], 2))
            fields = f"title: {writer.sentence(4)[:-1]}\nstatus: curated\ntags: [{tags}]"
            confined = {
                15: "10-projects/site/notes",
                16: "10-projects/app/notes",
                17: "30-clients/acme",
                18: "30-clients/globex",
            }
            path = f"{confined.get(number % 20, f'20-domains/{domain}')}/{number // 500}/note-{number}.md"
        _write(root / path, f"---\n{fields}\ndomain: {domain}\n---\n\n# {writer.sentence(4)[:-1]}\n\n{body}")


def _plain(writer: _Writer, shared: list[int]) -> str:
    first, second, third = writer.random.choices(shared, k=3)
    return (
        f"{writer.paragraph(5)} See [[note-{first}]].\n\n## Details\n\n{writer.paragraph(5)}\n\n"
        f"- {writer.sentence()} Set `retry_limit`.\n- {writer.sentence()} [[note-{second}#Details|Details]]\n"
        f"- {writer.sentence()} [More](note-{third}.md)\n\n## Next\n\n{writer.paragraph(3)}\n"
    )


def _dense(writer: _Writer, shared: list[int]) -> str:
    sections = []
    for section in range(8):
        links = [f"[[note-{number}]]" for number in writer.random.choices(shared, k=4)]
        links.append(f"[[idea-{writer.hexadecimal(3)}]]" if section % 2 else f"[[note-{shared[section]}#Part 1]]")
        sections.append(
            f"## Part {section}\n\n{writer.chinese(120)}\n\n{writer.paragraph(3)} {', '.join(links)}\n\n"
            f"- commit {writer.hexadecimal(40)}, https://example.org/{writer.hexadecimal(12)}?id={writer.hexadecimal(32)}\n"
            f'\n```sh\nsha256="{writer.hexadecimal(64)}"\n```\n'
        )
    return "\n".join(sections)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
