import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmem.errors import FedmemError
from fedmem.index.query import parse
from fedmem.index.term_positions import TextToMark, mark_terms
from fedmem.index.usage import recall_counts
from fedmem.recall.render import render_hits
from fedmem.recall.search import search
from fedmem.recall.snippets import remove_marks
from fedmem.vault.vault import Vault
from tests.support import decision

D = "20-domains/engineering"
NOTES = {
    "queue": "# Message queue\nWe run RabbitMQ, and don't use Kafka.\n",
    "agents": "A multi-agent setup needs locks.\n",
    "adr": "See ADR-0042 for this.\n",
    "other-adr": "See ADR-0007, and room 0042.\n",
    "limit": "Set `retry_limit` in src/app.py since v2.1.\n",
    "loose": "There is a limit to each retry.\n",
    "accents": "A decisão sobre o café.\n",
    "decomposed": "Uma revisa\u0303o.\n",
    "chinese": "我们决定使用缓存服务\n",
    "chinese-apart": "存款很缓慢\n",
    "japanese": "データベースを移行しました。Redisも使う\n",
    "korean": "우리는 캐시를 사용합니다\n",
    "wrapped": "Deploys are blue\ngreen, always.\n",
    "apart": "The green door and the blue wall.\n",
    "windows": "\ufeff---\r\ntags: Ops/Night\r\naliases: [pager]\r\ntype: runbook\r\n---\r\nRota for #oncall duty.\r\n",
    "film": '---\ndirector: ["[[Ridley Scott]]"]\norigin_project: elsewhere\n---\n# Alien\nSeen twice.\n',
    "wide": "The ﬁrewall runs ＮＧＩＮＸ.\n",
    "camel": "Call refreshAccessToken() before GitHub answers.\n",
    "spaced": "We rotate signing keys yearly.\n",
    "sharp": "The client is in C#, and the driver in C++.\n",
    "plan": "Plan C is the last resort.\n",
    "arabic": "وافق المُدِير اليوم\n",
    "german": "Die Datenbanken stehen in der Straße.\n",
    "portuguese": "As migrações falharam.\n",
    "russian": "Мы выбрали новую базу.\n",
    "greek": "Η απόφαση\n",
    "aside": "Visible. %% private aside %%\n",
    "sketch.excalidraw": "---\nexcalidraw-plugin: parsed\n---\n%%\n# Excalidraw Data\n## Text Elements\n"
    'Balancer ^a1B2c3D4\n\n## Drawing\n```json\n{"strokeColor": "rectangle"}\n```\n%%\n',
}


def names(hits):
    return [hit.path.rpartition("/")[2].removesuffix(".md") for hit in hits]


@pytest.fixture(scope="module")
def reader(tmp_path_factory, bare):
    memory = type(bare)(tmp_path_factory.mktemp("search"))
    memory.git("clone", "-q", bare.root, ".")
    memory.add({f"{D}/{name}.md": text for name, text in NOTES.items()})
    return memory.reader()


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("which queue do we use?", ["queue"]),
        ("what ran?", ["queue", "wide"]),
        ("queues AND", ["queue"]),
        ("don't", ["queue"]),
        ("Kafka's", ["queue"]),
        ("multi-agent", ["agents"]),
        ("ADR-0042", ["adr"]),
        ("retry_limit", ["limit"]),
        ("src/app.py", ["limit"]),
        ("v2.1", ["limit"]),
        ("decisao", ["accents"]),
        ("CAFÉ", ["accents"]),
        ("revisão", ["decomposed"]),
        ("缓存", ["chinese"]),
        ("缓存服务", ["chinese"]),
        ("我们用什么缓存？", ["chinese"]),
        ("データベース", ["japanese"]),
        ("redis", ["japanese"]),
        ("캐시", ["korean"]),
        ("캐시는", ["korean"]),
        ('"blue green"', ["wrapped"]),
        ("“blue green” door", ["wrapped"]),
        ("rabbit*", ["queue"]),
        ("pager", ["windows"]),
        ("firewall", ["wide"]),
        ("Ridley Scott", ["film"]),
        ("elsewhere", []),
        ("nginx", ["wide"]),
        ("access token", ["camel"]),
        ("github", ["camel"]),
        ("rotateSigningKeys", ["spaced"]),
        ("C#", ["sharp"]),
        ("c++?", ["sharp"]),
        ("المدير", ["arabic"]),
        ("strasse", ["german"]),
        ("größte Datenbank", ["german"]),
        ("migração", ["portuguese"]),
        ("qual migracao", ["portuguese"]),
        ("база", ["russian"]),
        ("ΑΠΟΦΑΣΗ", ["greek"]),
        ("aside private", ["aside"]),
        ("private", []),
        ("balancer", ["sketch.excalidraw"]),
        ("rectangle a1B2c3D4", []),
        ("", []),
        ('"', []),
        ("*", []),
        ("body:zebra NEAR(", []),
    ],
)
def test_a_query_finds_its_note(reader, query, found):
    assert sorted(names(search(reader, query))) == found


@given(
    st.text()
    | st.lists(st.sampled_from([*"\"'*^:()-+{}\0 ", "AND", "NOT", "queue", "缓", "\udc80", "\u0301"])).map("".join)
)
def test_no_query_is_a_syntax_error(reader, query):
    assert {hit.path for hit in search(reader, query, tags=[query] * (len(query) % 2))} <= set(reader.paths())


def test_a_huge_query_is_refused(reader):
    with pytest.raises(FedmemError, match="past the limit"):
        search(reader, "queue " * 2000)


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("scott", "director: [[Ridley **Scott**]] Seen twice."),
        ("rabbitmq", "We run **RabbitMQ**, and don't use Kafka."),
        ("缓存服务", "我们决定使用**缓存服务**"),
        ("decisao", "A **decisão** sobre o café."),
        ("access", "Call **refreshAccessToken**() before GitHub answers."),
        ("strasse", "Die Datenbanken stehen in der **Straße.**"),
        ("المدير", "وافق **المُدِير** اليوم"),
        ("ADR-0042", "See **ADR-0042** for this."),
    ],
)
def test_snippets_highlight_the_text_as_written(reader, query, snippet):
    assert search(reader, query)[0].snippet == snippet


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({"tags": ["ops"]}, ["windows"]),
        ({"tags": ["ops/night", "#oncall"]}, ["windows"]),
        ({"tags": ["ops", "day"]}, []),
        ({"types": ["decision", "Runbook"]}, ["windows"]),
        ({"types": ["decision"]}, []),
        ({"statuses": ["unverified"]}, []),
    ],
)
def test_filters(reader, filters, found):
    assert names(search(reader, "rota queue", **filters)) == found


@pytest.mark.parametrize("sentences", [40, 4000])
def test_a_snippet_shows_where_the_words_meet(memory, sentences):
    filler = "Nothing of note here. " * sentences
    memory.add({f"{D}/long.md": f"The cache. {filler} The cache expires hourly. {filler}"})
    snippet = search(memory.reader(), "cache expires")[0].snippet
    assert "**cache** **expires** hourly" in snippet
    assert snippet.startswith("… ") and snippet.endswith(" …") and len(snippet) < 260


def test_words_that_stand_together_outrank_scattered_ones(memory):
    filler = "Nothing of note here. " * 40
    memory.add({f"{D}/a.md": f"Cache. {filler} Expires.", f"{D}/b.md": f"Cache expires. {filler}"})
    assert names(search(memory.reader(), "cache expires")) == ["b", "a"]


@pytest.mark.parametrize(("query", "order"), [("queue worker", ["b", "a"]), ("worker queue", ["a", "b"])])
def test_words_in_the_order_of_the_query_outrank_the_same_words_reversed(memory, query, order):
    memory.add({f"{D}/a.md": "The worker queue stalls.", f"{D}/b.md": "The queue worker stalls."})
    hits = search(memory.reader(), query)
    assert names(hits) == order
    assert hits[0].score > hits[1].score


def test_an_unverified_note_follows_any_approved_one_that_matches_as_much(memory):
    memory.add(
        {
            f"{D}/guess.md": "---\nstatus: unverified\n---\n# Cache expiry\nCache expiry, cache expiry.",
            f"{D}/known.md": "Among much else, the cache has an expiry.",
            f"{D}/weak.md": "A cache.",
        }
    )
    hits = search(memory.reader(), "cache expiry")
    assert names(hits) == ["known", "guess", "weak"]
    assert f"{D}/guess.md [unverified]" in render_hits(hits)
    assert names(search(memory.reader(), "cache expiry", limit=1)) == ["known"]


def test_the_inbox_and_history_are_searched_on_request_and_labelled(memory, run):
    memory.add(
        {
            "70-decisions/old.md": decision("old", body="Cache in files."),
            "70-decisions/new.md": decision("new", body="Cache in Redis.", supersedes="[old]"),
            "70-decisions/idea.md": decision("idea", "Proposed", "Cache in RAM."),
            "99-archive/30-clients/globex/gone.md": "Cache for them.",
        }
    )
    memory.write("90-inbox/hint.md", "Cache less.")

    def found(*options):
        results = run("search", "cache", "--project", "site", "--format", "json", *options).json()["results"]
        return {hit["path"]: hit["labels"] for hit in results}

    current = {"70-decisions/new.md": []}
    assert found() == current
    assert found("--history") == {**current, "70-decisions/old.md": ["superseded"]}
    assert found("--inbox") == {**current, "90-inbox/hint.md": ["inbox", "pending", "uncommitted"]}
    assert found("--status", "proposed") == {"70-decisions/idea.md": ["pending"]}


def test_secrets_and_control_characters_are_neither_indexed_nor_printed(memory, run):
    key = "ghp" + "_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
    memory.add(
        {
            f"{D}/leak.md": f'---\ntitle: "Deploy \\e[31m \\x67{key[1:]}"\n---\nDeploy with {key} \x1b[2J now.\n',
            f"{D}/{key}.md": "Deploy.",
        }
    )
    shown = run("search", "deploy", "--project", "site").out
    assert "Deploy** with (redacted)" in shown
    assert key[4:] not in shown and "\x1b" not in shown and shown.count(D) == 1
    assert search(memory.reader(), key) == []
    for file in Vault(memory.root).state_dir.iterdir():
        assert key[4:].lower().encode() not in file.read_bytes().lower()


def test_recalls_are_counted(memory):
    memory.add({f"{D}/a.md": "Cache.", f"{D}/b.md": "Queue."})
    for query in ("cache", "cache queue"):
        search(memory.reader(), query)
    assert recall_counts(Vault(memory.root)) == {f"{D}/a.md": 2, f"{D}/b.md": 1}
    assert memory.git("status", "--porcelain") == ""


def test_the_real_command_prints_the_documented_json(memory):
    memory.add({f"{D}/a.md": "# Title\nA cache."}, date="2026-02-02")
    printed = memory.json("search", "cache")
    assert printed["version"] == 1
    assert printed["results"][0].pop("score") > 0
    assert printed["results"] == [
        {
            "path": f"{D}/a.md",
            "title": "Title",
            "snippet": "A **cache**.",
            "status": "approved",
            "type": "note",
            "labels": [],
            "date": "2026-02-02",
        }
    ]


@given(
    st.text(st.sampled_from([*"aB c#+\n\u00a0ß´ﬁ缓\u0301…", "\u064f"])), st.sampled_from(["a", "b", "ss", "缓", "c#"])
)
def test_marking_changes_nothing_else_in_a_text(text, query):
    assert remove_marks(mark_terms([TextToMark(text, 0)], parse(query))[0]) == text


def test_a_canvas_is_found_by_its_cards_and_not_by_its_data(memory):
    card = {"id": "zebra", "type": "text", "text": "Move billing to Stripe"}
    memory.add({f"{D}/Road map.canvas": json.dumps({"nodes": [card]}), f"{D}/broken.canvas": '{"nodes": [7'})
    [hit] = search(memory.reader(), "stripe")
    assert (hit.title, hit.snippet) == ("Road map", "Move billing to **Stripe**")
    assert search(memory.reader(), "zebra") == []


def test_a_note_s_abstract_is_its_first_sentence_and_not_its_date(memory):
    memory.add({f"{D}/freeze.md": "# Freeze\n\n**Date**: 2025-12-30\n- Status: done\n\nNothing ships in January.\n"})
    assert memory.reader().read(f"{D}/freeze.md").abstract == "Nothing ships in January."
