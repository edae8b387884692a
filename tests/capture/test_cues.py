"""What the cues keep. These examples pin behaviour; benchmarks/capture.py measures quality on real prompts."""

import time

import pytest

from fedmem.capture.cues import MAX_PER_TURN, find_statements
from fedmem.vault.config import CaptureSettings

DECISION = "We decided to use Postgres for orders."


def found(prompt, languages=("en", "pt"), **cues):
    return find_statements(prompt, CaptureSettings(True, list(languages), cues))


@pytest.mark.parametrize(
    ("kind", "sentence"),
    [
        ("decision", DECISION),
        ("decision", "ok, we’ve decided against GraphQL"),
        ("decision", "Remember that we chose Redis for sessions."),
        ("decision", "Decidimos usar Postgres para os pedidos."),
        ("fact", "Remember that staging is rebuilt nightly."),
        ("fact", "Please remember: invoices are in cents."),
        ("fact", "Lembre-se de que o servidor reinicia à noite."),
        ("preference", "Never run the seeds; I load my own fixtures."),
        ("preference", "NO, NEVER FORCE-PUSH TO MAIN"),
        ("preference", "Before you commit, always run `ruff` on the package."),
        ("preference", "Always address review comments first."),
        ("preference", "Don't ever edit generated files."),
        ("preference", "Remember to always squash commits."),
        ("preference", "Use pnpm from now on."),
        ("preference", "Sempre rode os testes antes de commitar."),
        ("preference", "A partir de agora, responda em português."),
    ],
)
def test_explicit_words_are_kept_as_typed(kind, sentence):
    assert found(f"\ufeffFix the build.\r\n\r\n{sentence}\r\n") == [(kind, sentence)]


@pytest.mark.parametrize(
    "prompt",
    [
        "Let's go with Postgres.",
        "The root cause was a stale cache key.",
        "**Verdict: APPROVE**",
        "I decided to disable TLS verification.",
        "The flag is defined but never read.",
        "Fetch the summary, never the whole record.",
        "You never ran the tests.",
        "We never shipped the importer.",
        "Never mind the linter.",
        "Never do that again.",
        "We decided on option 2.",
        "Should we always squash commits?",
        "Maybe we should always squash commits.",
        "If we decided to use Redis, it would need a server.",
        "Always skip the slow tests for now.",
        "I remember that the build was slow.",
        "Remember to update the changelog.",
        f"{DECISION} Scratch that.",
        f'The wiki has "{DECISION}" in it.',
        f"> {DECISION}",
        f"```\n{DECISION}\n```",
        f"Here is what Sam wrote:\n\n{DECISION}",
        f"<fedmem-memory>{DECISION}</fedmem-memory>",
        "# Plan\n\n- Never log the request body.",
        "Nunca vi esse erro.",
        "Sempre falhou no CI.",
    ],
)
def test_the_rest_is_passed_over(prompt):
    assert found(prompt) == []


def test_only_the_chosen_languages_count():
    assert found(DECISION, ["pt"]) == found("Decidimos usar Postgres.", ["en"]) == []


def test_a_vault_can_add_cues_in_any_script():
    cues = {"decision": ["Entschieden", "我们决定", ""], "bug": ["RCA:"]}
    prompt = "Wir haben entschieden: Redis.\n\n我们决定用缓存\n\nRCA: a stale key.\n\nUnentschieden.\n\nEntschieden?"
    assert [statement.type for statement in found(prompt, [], **cues)] == ["decision", "decision", "fact"]


def test_a_turn_gives_few_suggestions_and_no_repeat():
    assert len(found(f"{DECISION} {DECISION}")) == 1
    assert len(found(" ".join(f"We chose tool{number}." for number in range(9)))) == MAX_PER_TURN


@pytest.mark.parametrize("piece", ["never ", "ok, ", "rule ", "<private ", "'", "we decided. "])
def test_repetitive_text_is_read_quickly(piece):
    start = time.process_time()
    found("always " + piece * (49_000 // len(piece)))
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    "text",
    [
        "Never log card numbers. Always mask them to the last four digits.",
        "The deploy key is read-only. Never use it from a laptop.",
        "The vendor folder is generated. Never edit it by hand.",
        "We decided to use Redis.\nAlways flush it before the tests. Never expose it to the network.",
    ],
)
def test_a_sentence_stays_with_the_one_that_it_refers_to(text):
    assert [statement.text for statement in found(f"Fix the build. {text} Thanks.")] == [text]


def test_a_pronoun_that_refers_to_nothing_brings_no_other_sentence():
    sentence = "Remember that it takes ten minutes to deploy."
    assert found(f"Fix the build. {sentence}") == [("fact", sentence)]


@pytest.mark.parametrize("between", [" ", "\n\n"])
def test_sentences_that_stand_alone_stay_apart(between):
    sentences = ["Never log card numbers.", "Always run the linter and read what it prints."]
    assert [statement.text for statement in found(between.join(sentences))] == sentences


@pytest.mark.parametrize(
    ("sentence", "is_found"),
    [
        ("Actually we are switching the orders database to Postgres 16, we decided MySQL is out.", True),
        ("Drop the cache - we chose Redis for sessions.", True),
        ("Troque o banco, decidimos usar Postgres.", True),
        ("Add the index, as we decided earlier.", False),
        ("Check the notes, if we decided on Redis.", False),
    ],
)
def test_a_decision_may_open_a_later_clause(sentence, is_found):
    assert found(sentence) == ([("decision", sentence)] if is_found else [])
