"""The types that english.py and portuguese.py fill in. A cue is a phrase that marks a sentence as worth remembering.

Patterns are matched against text that `normalize` has prepared, and are compiled only when first needed.
"""

from typing import Literal, NamedTuple

Kind = Literal["decision", "preference", "bug"]
Speaker = Literal["person", "agent"]

# What else must be true for a match of a cue to count:
#   firm     Nothing.
#   loose    Nothing suggests that the sentence is only about the current task.
#   named    As for loose, and the thing has a name: "let's use Postgres", but not "let's use a loop".
#   settled  The same speaker says that something was changed or fixed.
#   suspect  As for settled, and one of the speakers says that there was a bug, which the cue alone does not show.
Need = Literal["firm", "loose", "named", "settled", "suspect"]

# Replaces accented letters, typographic marks and odd spaces, and deletes asterisks and combining accents.
_LETTERS = str.maketrans("áàâãéêíóôõúüç’‘–—\t\n\u00a0", "aaaaeeiooouuc''--   ", "*\u0300\u0301\u0302\u0303\u0327")
# These are replaced in order, so "won't" must come before "n't".
_SHORT_FORMS = {
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "n't": " not",
    "let's": "let us",
    "'re ": " are ",
    "'ve ": " have ",
    "'ll ": " will ",
    "'m ": " am ",
    "'d ": " would ",
    "it's ": "it is ",
    "that's ": "that is ",
    "here's ": "here is ",
    " gonna ": " going to ",
    " lets ": " let us ",
    " dont ": " do not ",
    " wont ": " will not ",
    " weve ": " we have ",
    " havent ": " have not ",
    " didnt ": " did not ",
    " im ": " i am ",
    " w/ ": " with ",
    " pra ": " para ",
    " pro ": " para o ",
    " vc ": " voce ",
    " pq ": " porque ",
    " q ": " que ",
}


class Cue(NamedTuple):
    """A pattern that introduces a decision, a preference or the account of a bug."""

    kind: Kind
    keywords: tuple[str, ...]  # Text that has none of these is skipped without compiling the pattern.
    pattern: str  # `@` stands for any keyword. The match ends where the thing decided, preferred or found begins.
    need: Need
    speaker: Speaker | None  # None means either speaker.

    def expression(self) -> str:
        """Return the pattern as a regular expression, with the keywords filled in."""
        alternatives = "|".join(self.keywords)
        return self.pattern.replace("@", f"(?:{alternatives})")


class Label(NamedTuple):
    """A heading or lead-in, such as `Root cause`, that applies to the next sentence or to each item of a list below."""

    cue: str  # Those sentences are read as if they began with this.
    keywords: tuple[str, ...]  # Text that has none of these is skipped without compiling the pattern.
    pattern: str


class Language(NamedTuple):
    """The cues of one language. Every field but `cues`, `labels` and `vague` is a regular expression."""

    cues: tuple[Cue, ...]
    labels: tuple[Label, ...]
    opening: str  # The words that may come before a cue in its clause.
    unreal: str  # A condition or reported speech, which cancels a cue that follows it.
    hedge: str  # A sign that the speaker is unsure or joking.
    aside: str  # The end of a statement's main clause.
    question: str  # A question typed without a question mark.
    request: str  # A question that follows a statement and only asks for work.
    passing: str  # A sign that a sentence is only about the current task.
    lasting: str  # A sign that a sentence is meant to hold from now on.
    common: str  # The first word of a thing that has no name.
    chore: str  # The start of a decision about the next few minutes.
    vague: str  # Everyday words, joined by spaces. Text with no other words names nothing to remember.
    former: str  # A sign that a decision no longer holds.
    retraction: str  # The speaker takes back what was just said.
    recap: str  # The agent repeats what it read or was told before.
    recall: str  # The person asks what was decided before.
    writing: str  # The person asks for a text to be written, so the reply is nobody's own statement.
    pasted: str  # A line that introduces someone else's text.
    trouble: str  # The person reports a bug.
    pointer: str  # A sentence about a fix that refers back to the previous sentence for the bug.
    changed: str  # Something was done about a bug.
    fixed: str  # The bug is fixed.
    unfixed: str  # The bug is not fixed, or not yet.
    trivial: str  # A bug that teaches nothing.


# These four build the entries of a language's tables. Their `keywords` are separated by `|`.


def decision(keywords: str, pattern: str, need: Need = "firm", speaker: Speaker | None = None) -> Cue:
    return Cue("decision", tuple(keywords.split("|")), pattern, need, speaker)


def preference(keywords: str, pattern: str, need: Need = "firm") -> Cue:
    """Return a cue for a preference. Only the person has preferences."""
    return Cue("preference", tuple(keywords.split("|")), pattern, need, speaker="person")


def bug(keywords: str, pattern: str, need: Need = "firm") -> Cue:
    return Cue("bug", tuple(keywords.split("|")), pattern, need, speaker=None)


def label(cue: str, keywords: str, pattern: str) -> Label:
    return Label(cue, tuple(keywords.split("|")), f"(?:{pattern})[:.!]?")


def has_keyword(cue: Cue | Label, text: str) -> bool:
    """Return whether normalized text contains one of the keywords, without which the pattern cannot match."""
    return any(keyword in text for keyword in cue.keywords)


def normalize(text: str) -> str:
    """Return text in lower case, with single spaces, no accents or emphasis, and short forms written out."""
    text = text.lower().replace("—", " - ").translate(_LETTERS)
    text = f" {text} "  # Some short forms match only between spaces.
    for short, full in _SHORT_FORMS.items():
        text = text.replace(short, full)
    return " ".join(text.split())
