"""Over random vaults, nothing that an agent may not have reaches it, or changes what does.

Each note carries a word of its own in its name, title, tags and text. What the agent on `site` may have is stated
here by how each note is made, not worked out by the code under test.
"""

import asyncio
import os
import random
import re
import shlex
from datetime import date

import pytest
from mcp import Client

from fedmem import Memory
from fedmem.agents.model import Event
from fedmem.api.agent_hooks import answer_agent
from fedmem.connect.skills import render_skills
from fedmem.errors import FedmemError
from fedmem.mcp import build_server
from fedmem.recall import history, rules
from fedmem.recall.brief import brief
from fedmem.recall.context import assemble
from fedmem.recall.listing import list_notes
from fedmem.recall.pack_resolver import list_packs
from fedmem.recall.prompt_matches import clear_matches
from fedmem.recall.search import search
from fedmem.recall.show import show
from fedmem.sandbox.scoped_copy import write_scoped_copy

SEEDS = range(int(os.environ.get("FEDMEM_TEST_SEEDS", "6")))
TRACE = "hidden|gl[oó]bex|10-projects/app|app project"
WORDS = ["cache", "queue", "retry", "deploy", "schema", "缓存", "décision", "budget"]
OPEN = ["00-global", "40-workflows", "20-domains/engineering", "20-domains/writing/deep", "10-projects/site/notes"]
OPEN += ["10-projects/site/70-decisions", "30-clients/acme", "50-skills/published", "60-context-packs", "70-decisions"]
CLOSED = [
    "10-projects/app/notes",
    "10-projects/app/70-decisions",
    "30-clients/globex",
    "30-clients/globex/a b",
    "loose",
]
CLOSED += ["30-Clients/globex", "90-inbox", "99-archive", "50-skills/proposed", "50-skills/deprecated", ".trash"]
TRUSTED = ["status: approved", "status: Active", "status: unverified", "status: curated\nclient: acme"]
WITHHELD = [f"status: {word}" for word in ("superseded", "WRONG", "quarantined", "pending", "[Deprecated]", "proposed")]
WITHHELD += [f"status: approved\n{line}" for line in ("client: Globex", "project: app", "clients: [acme, globex]")]
WITHHELD += ["status: approved\nclient: '[[globex]]'", "status: approved\nstatus: wrong", "status: a: b"]
SHARED = OPEN[:4]
MISTYPED = ["clinet: globex", "customer: GLOBEX", "topics: [client/globex]", "for: app", "origin_project: app"]
# Ways in which a line of text names the other client.
NAMING = ["Globex pays", "client:: globex", "**Client:** Glóbex", "#client/globex", "the app project", "与globex合作"]
GLOBS = [
    "/**/*.md",
    "/30-clients/",
    "/30-clients/*/**",
    "/10-projects/<project>/",
    "/70-decisions/ (status: superseded)",
]
GLOBS += ["/90-inbox/", "/99-archive/", "/20-domains/", "last 3 entries of /10-projects/", "../30-clients/", "`*`"]


def note(rng, word, fields, mentions=()):
    bullets = "".join(f"- {mention}\n" for mention in mentions)
    text = (
        f"---\n{fields}\nid: {word}\ntags: [{word}]\ndate: 2026-02-0{rng.randint(1, 9)}\n"
        "rule-override: company/stack\n---\n"
        f"# {word} {rng.choice(WORDS)}\n{' '.join(rng.choices(WORDS, k=rng.randint(1, 30)))} {word}\n\n"
        f"Use:\n{bullets}\nSources of truth: {' and '.join(mentions[-2:])}\n"
    )
    return rng.choice(["", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def fill(memory, seed, variant):
    """Vaults of one seed have the same served notes. The `variant` changes what the others say, and adds some."""
    rng, other = random.Random(seed), random.Random(f"{seed} {variant}")
    hidden = {}
    for number in range(16):
        closed = number % 2
        fields = rng.choice(TRUSTED[:3] if closed else WITHHELD + MISTYPED)
        folders = SHARED if fields in MISTYPED else OPEN
        hidden[f"{rng.choice(CLOSED if closed else folders)}/hidden{number}x.md"] = note(
            other, f"hidden{number}x", fields
        )
    linkable = [
        path for path in hidden if not path.startswith(("loose", ".trash"))
    ]  # nobody's, so their names may show
    hidden |= {f"30-clients/globex/hidden-more{number}.md": note(other, "hidden", "") for number in range(variant * 9)}
    hidden["30-clients/globex/hidden.png"] = "image"
    for number in range(4):
        hidden[f"{rng.choice(SHARED)}/hidden-prose{number}.md"] = note(other, "hidden", "", [other.choice(NAMING)])
    hidden["40-workflows/globex/hidden.md"] = note(other, "hidden", "")
    hidden["50-skills/published/hidden/SKILL.md"] = f"hidden\n\n<!-- {other.choice(NAMING)} -->\n"
    hidden["50-skills/published/hidden/scripts/run.sh"] = "hidden\n"
    hidden["50-skills/published/open/hidden.sh"] = f"# {other.choice(NAMING)}\n"
    served = [f"{rng.choice(OPEN)}/served{number}x.md" for number in range(10)] + ["60-context-packs/served10x.md"]
    entry = f"- {rng.choice(NAMING)}\n  hidden\n"
    files = {
        "00-global/RULES.md": f"## Company Rules\n{entry}- stack: Python\n",
        "00-global/MEMORY.md": f"# Memory\n\n{entry}- Kept.\n",
        "00-global/AGENT.md": "# Contract\n\nKept.\n\n## Globex\n\nhidden\n",
        "60-context-packs/open.md": f"Goal: kept\n\nUse:\n{entry}- /00-global/\n",
        "50-skills/published/open/SKILL.md": "Kept.\n",
    }
    for number, path in enumerate(served):
        forms = ["/{path}", "[[{name}]]", "[[{path}|{name}]]", "[{name}](/{quoted})", "`{path}` ![[hidden.png]]"]
        mentions = rng.sample(GLOBS, 3) + [
            rng.choice(forms).format(path=link, name=link.rpartition("/")[2][:-3], quoted=link.replace(" ", "%20"))
            for link in rng.sample(linkable, 3)
        ]
        files[path] = note(rng, f"served{number}x", rng.choice(TRUSTED), mentions)

    # Notes that were served once, and have since been withdrawn, confined, moved, deleted or superseded.
    once = {f"00-global/hidden-once{number}.md": note(other, "hidden", "status: approved") for number in range(4)}
    once["70-decisions/replaced.md"] = "---\nstatus: approved\n---\n# hidden\ncache"
    memory.add(files | hidden | once, date="2026-02-01")
    withdrawn, confined, moved, deleted, _ = once
    memory.git("mv", moved, "30-clients/globex/")
    memory.git("rm", "-q", deleted)
    if os.name != "nt":
        (memory.root / "00-global/hidden-link.md").symlink_to("../30-clients/globex/hidden-once2.md")
        (memory.root / "20-domains/engineering/hidden-folder").symlink_to("../../30-clients/globex")
    successor = {"70-decisions/successor.md": "---\nstatus: approved\nsupersedes: replaced\n---\ncache"}
    memory.add(
        {
            withdrawn: note(other, "hidden", "status: wrong"),
            confined: note(other, "hidden", "client: globex"),
            **successor,
        }
    )

    memory.write("00-global/hidden-staged.md", note(other, "hidden", ""))
    memory.git("add", "-A")
    memory.write("00-global/hidden-untracked.md", note(other, "hidden", ""))
    memory.append(served[0], "hidden edit")
    memory.write("10-projects/site/PROJECT.md", "---\nclient: globex\n---\nhidden")
    search(memory.person(None, everything=True), "storage")  # The index and the vectors now hold all of it.
    return served, list(hidden)[:16]


def shown_parts(document):
    """Return a document without the two fields that are only for fedmem's own use."""
    return document._replace(fields={}, assets=[])


def outputs(reader, seed, paths):
    rng = random.Random(seed)
    queries = [
        *WORDS,
        "hidden*",
        "globex",
        "a secret customer",
        "the cache in February 2026",
        *(" ".join(rng.sample(WORDS, 3)) for _ in range(3)),
    ]
    packs = list_packs(reader)
    calls = [lambda: packs, lambda: brief(reader, 9000).text, lambda: rules.effective_rules(reader)]
    for query in queries:
        calls += [lambda query=query: search(reader, query, limit=50)]
        calls += [lambda query=query: clear_matches(reader, f"{query} served1x", max_characters=3000)]
    for pack in packs:
        calls += [
            lambda pack=pack, size=size: assemble(reader, pack.path, budget=size).data() for size in (200, 900, 90_000)
        ]
    for path in [*paths, "70-decisions/successor.md"]:
        calls += [lambda path=path: shown_parts(reader.read(path)), lambda path=path: history.chain(reader, path)]
        calls += [lambda path=path: assemble(reader, path).text, lambda path=path: show(reader, path)]
    calls += [lambda: render_skills(reader), lambda: list_notes(reader), lambda: list_notes(reader, on=date.max)]
    for call in calls:
        try:
            yield repr(call())
        except FedmemError as error:
            yield str(error)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_an_agent_gets_all_that_it_may_have_and_no_trace_of_the_rest(copy_memory, seed):
    seen = []
    for variant in range(2):
        memory = copy_memory()
        served, hidden = fill(memory, seed, variant)
        readers = [memory.reader(), memory.reader(as_of=date(2026, 2, 2))]
        seen.append([text for reader in readers for text in outputs(reader, seed, served + hidden)])
        for text in seen[-1]:
            assert not re.search(TRACE, text, re.IGNORECASE), text
        for reader in readers:
            assert {hit.path for hit in search(reader, "served*", limit=50)} == set(served)
    assert seen[0] == seen[1]  # scores, counts and order too


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[:3])
def test_the_same_holds_with_the_embedding_model(copy_memory, model, seed):
    test_an_agent_gets_all_that_it_may_have_and_no_trace_of_the_rest(copy_memory, seed)


async def mcp_answers(memory, paths):
    calls = [("rules", {}), ("context", {"pack": "open"}), *(("search", {"query": word}) for word in WORDS)]
    calls += [("read", {"path": path}) for path in [*paths, "00-global/MEMORY.md"]]
    async with Client(build_server(Memory(memory.root, "agent", project="site"))) as client:
        return [str((await client.call_tool(name, arguments)).content) for name, arguments in calls]


def add_troubles(memory):
    """Give the commands that report on the whole vault something of the other client's to report."""
    memory.write("30-clients/globex/70-decisions/hidden.md", "---\nstatus: approved\nsupersedes: hidden-gone\n---\n")
    memory.write("20-domains/hidden-globex.md", "[[hidden-nowhere]]\n")
    memory.write("90-inbox/hidden-globex.md", "---\nclient: globex\nhidden: a: b\n---\nhidden\n")
    memory.write("90-inbox/locks/app/SESSION.lock", "hidden")
    memory.write("99-archive/session-log.md", "- 2026-03-15T12:00:00Z session project=app client=globex\n")
    memory.write(
        "99-archive/review-log.md", "- 2026-03-15T12:00:00Z approved source=globex-bot to=30-clients/globex/a.md\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS[:2])
def test_no_other_way_out_shows_a_trace(memory, code_repository, run, tmp_path, seed):
    served, hidden = fill(memory, seed, variant=0)
    memory.git("restore", "10-projects/site/PROJECT.md")
    add_troubles(memory)
    shown = asyncio.run(mcp_answers(memory, served + hidden))
    assert "Kept." in shown[-1]

    write_scoped_copy(memory.reader(), tmp_path / "copy")
    assert "stack: Python" in (tmp_path / "copy/00-global/RULES.md").read_text()
    for file in (tmp_path / "copy").glob("[0-9]*/**/*.*"):
        text = file.read_text(encoding="utf-8")
        text = f"{file.relative_to(tmp_path)} {text}"
        if file.parent.name == "70-decisions":  # The copy keeps the scope's own superseded decisions, for `history`.
            text = text.replace("hidden", "")
        shown.append(text)

    commands = [
        "lint",
        "lint --staged",
        "status --all",
        "status --format json",
        "checklist",
        "harvest",
        "sync",
        "review --list",
    ]
    for settings in ("", '[scope.places]\n"Globex/**" = "clinet:globex"\n'):
        if settings:
            memory.add({".fedmem.toml": f"format = 1\n{settings}"})
        for command in [*commands, "search cache", "propose Something."]:
            result = run(*command.split(), agent=True, cwd=code_repository)
            shown.append(f"{command}: {result.out}{result.err}")
    assert re.findall(f".*(?:{TRACE}).*", "\n".join(shown), re.IGNORECASE) == []


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_the_guard_opens_no_file_or_log_that_names_another_client(memory, code_repository, seed):
    def is_refused(tool, **arguments):
        event = Event("tool", "PreToolUse", "s1", str(code_repository), tool=tool, arguments=arguments)
        return bool(answer_agent("claude", event).denial)

    fill(memory, seed, variant=0)
    memory.git("restore", "10-projects/site/PROJECT.md")
    add_troubles(memory)
    files = [file for file in memory.root.glob("[0-9]*/**/*.*") if file.is_file()]
    naming = []
    for file in files:
        text = f"{file.relative_to(memory.root)} {file.read_text(encoding='utf-8')}"
        is_only_a_link = file.name.startswith("served")  # The linter reports those.
        if re.search(r"gl[oó]bex|app project|: app\b", text, re.IGNORECASE) and not is_only_a_link:
            naming.append(file)
    assert len(naming) > 15
    assert [file for file in naming if not is_refused("Read", file_path=str(file))] == []
    assert is_refused("Bash", command=shlex.join(["cat", (memory.root / "00-global/MEMORY.md").as_posix()]))
    assert is_refused("Bash", command=shlex.join(["ls", (memory.root / "40-workflows").as_posix()]))
    assert not is_refused("Read", file_path=str(memory.root / "50-skills/published/open/SKILL.md"))
