import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fedmem.capture.cue_judge import LANGUAGES, MAX_PER_TURN, CueJudge
from fedmem.capture.prose import MAX_MESSAGE_CHARACTERS
from tests.capture.labelled import HELD_OUT, SETS, SETTINGS, read_turns, score

judge = CueJudge(SETTINGS)
DECISION = "We decided to use Postgres for orders."
TURNS = [turn for file in SETS for turn in read_turns(file)]


def texts(person, agent=""):
    return [statement.text for statement in judge(person, agent)]


@pytest.mark.parametrize("file", [file for file in SETS if file != HELD_OUT], ids=lambda file: file.stem)
def test_precision_and_recall_on_the_tuned_sets(file):
    result = score(read_turns(file))
    assert result.precision >= 0.95 and result.recall >= 0.8, "\n".join(result.wrong)


def test_precision_and_recall_on_the_held_out_set():
    """The turns that it gets wrong are not shown, so that nobody tunes on them."""
    precision, recall, _ = score(read_turns(HELD_OUT))
    assert precision >= 0.945 and recall >= 0.912


def test_about_half_of_the_turns_are_near_misses():
    assert len(TURNS) >= 150
    assert 0.45 <= sum(not turn.kinds for turn in TURNS) / len(TURNS) <= 0.55


def test_every_statement_is_verbatim_however_the_lines_end():
    for _, person, agent in TURNS:
        found = texts(person, agent)
        assert all(text in person or text in agent for text in found)
        assert texts(*("\ufeff" + said.replace("\n", "\r\n") for said in (person, agent))) == found


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Hi. We rejected Mongo, it has no joins. Go on.", "We rejected Mongo, it has no joins."),
        ("We chose Node.js 22.1, e.g. for workers. Go on.", "We chose Node.js 22.1, e.g. for workers."),
        ("- We chose `a. b? c` for names", "We chose `a. b? c` for names"),
        ('We decided to call it "Orders. Next".', 'We decided to call it "Orders. Next".'),
        (
            "We decided to use Postgres,\nbut never for sessions.",
            "We decided to use Postgres,\nbut never for sessions.",
        ),
        ("We chose Postgres\nbut only for orders", "We chose Postgres\nbut only for orders"),
        ("we chose postgres\nfix the build", "we chose postgres"),
        ("Decidimos na\u0303o usar Mongo.", "Decidimos na\u0303o usar Mongo."),
        ("We’ve settled on Vite.", "We’ve settled on Vite."),
    ],
)
def test_the_whole_sentence_is_kept_and_no_more(said, kept):
    assert texts(said) == [kept]


def test_a_list_is_not_cut_off_from_a_heading_that_reverses_it():
    assert texts("We rejected:\n- Mongo for orders\n- Redis for sessions") == []


@pytest.mark.parametrize(
    "account",
    [
        "The root cause was a stale cache key. I fixed it by adding the tenant.",
        "Prices sort as strings. I fixed this by casting to decimal.",
        "O total vem como texto. Corrigi isso convertendo para decimal.",
    ],
)
def test_a_bug_keeps_its_cause_and_its_fix(account):
    assert judge("", f"Done. {account} Anything else?") == [("bug", account)]


@pytest.mark.parametrize(
    "echo", [DECISION, "Understood, we decided on Postgres.", "**Decision:** PostgreSQL.", "Decidimos usar o Postgres."]
)
def test_an_echo_is_no_second_statement(echo):
    assert len(texts("", echo)) == 1
    assert texts(f"{DECISION} {DECISION}", echo) == [DECISION]


@pytest.mark.parametrize(
    "wrapper",
    [
        "```\n{}\n```",
        "~~~\n{}",
        "See:\n\n    {}",
        "`{}`",
        "> {}",
        "“{}”",
        "<!-- {} -->",
        "| a | {} |",
        "- [ ] {}",
        '<fedmem-memory kind="brief">\n\n{}\n\n</fedmem-memory>',
        "<fedmem-memory>\n\n{}",
        "<system-reminder>\n{}\n</system-reminder>",
    ],
)
def test_code_quotations_and_injected_text_are_passed_over(wrapper):
    assert judge(wrapper.format(DECISION), wrapper.format(DECISION)) == []


def test_a_long_injection_does_not_hide_the_prompt():
    assert texts(f"<hook_context>{'x ' * MAX_MESSAGE_CHARACTERS}</hook_context>{DECISION}") == [DECISION]


def test_limits():
    assert texts(f"{DECISION} {'x' * MAX_MESSAGE_CHARACTERS}") == []
    assert texts(f"We decided to use {'many ' * 100}things.") == []
    assert len(texts(" ".join(f"We chose tool{number}." for number in range(9)))) == MAX_PER_TURN


def test_languages_are_a_setting():
    english = CueJudge(SETTINGS._replace(languages=["en"]))
    assert english(f"Decidimos usar o Redis. {DECISION}", "") == [("decision", DECISION)]


def test_cues_from_the_settings_are_plain_phrases():
    own = CueJudge(
        SETTINGS._replace(
            languages=[], cues={"decision": ["Wir haben (uns) entschieden", "決定"], "bug": ["RCA:", " "]}
        )
    )
    assert own("Gut. Wir haben (uns) entschieden: Redis.", "") == [("decision", "Wir haben (uns) entschieden: Redis.")]
    assert own("Redisに決定しました。", "") == [("decision", "Redisに決定しました。")]
    assert own("", "RCA: the disk was full.") == [("bug", "RCA: the disk was full.")]
    assert own("Wir haben (uns) entschieden? The orca: a whale. `RCA: x`", "") == []


def test_every_pattern_compiles():
    assert all(re.compile(cue.expression()) for language in LANGUAGES.values() for cue in language.cues)


PIECES = [
    DECISION,
    "Always ",
    "Root cause:",
    "fixed ",
    "`",
    "```",
    '"',
    "\n",
    "\n\n",
    "- ",
    "<!--",
    "İ",
    "\ud800",
    "\t",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20).map("".join))
def test_any_text_gives_only_its_own_words(said):
    written = said.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
    assert all(text and text in written for text in texts(said, said))


@pytest.mark.parametrize(
    ("said", "count"),
    [
        ("We decided to use Go.", 1),
        ("We decided to go with that.", 0),
        ("We decided to run the workers on Fargate.", 1),
        ("We decided to run the tests tomorrow.", 0),
        ("We chose Postgres because it might scale better.", 1),
        ("We might choose Postgres because it scales better.", 0),
        ("The root cause was a typo in the variable's name.", 1),
        ("Fixed the typo by renaming the variable.", 0),
        ("Stop adding emojis to commits.", 1),
        ("Stop printing the progress bar.", 0),
        ("Migrations should never drop columns.", 1),
        ("The modal should never overlap the footer.", 0),
        ("Let's switch to Vite.", 1),
        ("Let's switch to develop.", 0),
        ("We rejected Kafka last night.", 1),
        ("We rejected 40 requests last night.", 0),
        ("Postgres it is, then.", 1),
        ("Slow as it is, it works.", 0),
        ("Fixed the export by closing the cursor.", 1),
        ("Fixed the test by updating the expected value.", 0),
        ("The root cause was a null config. I made no changes.", 0),
        ("The root cause was a bad deploy, according to the report.", 0),
        ("Fix the header. The sidebar was not touched. The header now wraps.", 0),
    ],
)
def test_near_twins_are_told_apart(said, count):
    assert len(texts(said)) == count


def test_a_capital_starts_a_sentence_where_the_full_stop_is_missing():
    assert texts(f"thanks for the numbers {DECISION}") == [DECISION]
