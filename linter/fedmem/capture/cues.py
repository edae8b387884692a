"""The shape of a language's cues. Patterns are matched against `plain` text, and compiled only when first needed."""

from typing import Literal, NamedTuple

Kind = Literal["decision", "preference", "bug"]
Speaker = Literal["person", "agent"]

# What a cue needs besides its match:
#   firm     nothing
#   loose    no sign that the sentence is about only the task at hand
#   named    that, and a thing called by its name: "let's use Postgres", but not "let's use a loop"
#   settled  word from the same speaker that something was changed or mended
#   suspect  that, and word from either speaker that there was a fault, which the cue alone does not show
Need = Literal["firm", "loose", "named", "settled", "suspect"]

_LETTERS = str.maketrans("áàâãéêíóôõúüç’‘–—\t\n\u00a0", "aaaaeeiooouuc''--   ", "*\u0300\u0301\u0302\u0303\u0327")
_SHORT_FORMS = (
    *(("won't", "will not"), ("can't", "can not"), ("cannot", "can not"), ("n't", " not"), ("let's", "let us")),
    *(("'re ", " are "), ("'ve ", " have "), ("'ll ", " will "), ("'m ", " am "), ("'d ", " would ")),
    *(("it's ", "it is "), ("that's ", "that is "), ("here's ", "here is "), (" gonna ", " going to ")),
    *((" lets ", " let us "), (" dont ", " do not "), (" wont ", " will not "), (" weve ", " we have ")),
    *((" havent ", " have not "), (" didnt ", " did not "), (" im ", " i am "), (" w/ ", " with ")),
    *((" pra ", " para "), (" pro ", " para o "), (" vc ", " voce "), (" pq ", " porque "), (" q ", " que ")),
)


class Cue(NamedTuple):
    """`@` in the pattern stands for any of `words`: text that holds none of them is passed over without a regex."""

    kind: Kind
    words: tuple[str, ...]
    pattern: str  # ends where the thing decided, preferred or found begins
    need: Need
    speaker: Speaker | None  # None: either

    def expression(self) -> str:
        return self.pattern.replace("@", f"(?:{'|'.join(self.words)})")


def decision(words: str, pattern: str, need: Need = "firm", speaker: Speaker | None = None) -> Cue:
    return Cue("decision", tuple(words.split("|")), pattern, need, speaker)


def preference(words: str, pattern: str, need: Need = "firm") -> Cue:
    """Only the person has preferences."""
    return Cue("preference", tuple(words.split("|")), pattern, need, "person")


def bug(words: str, pattern: str, need: Need = "firm") -> Cue:
    return Cue("bug", tuple(words.split("|")), pattern, need, None)


class Label(NamedTuple):
    """A heading or a lead-in whose meaning passes to the next sentence, or to each item of the list below it."""

    cue: str  # what the next sentence is then read as beginning with
    words: tuple[str, ...]  # as in a Cue
    pattern: str


def label(cue: str, words: str, pattern: str) -> Label:
    return Label(cue, tuple(words.split("|")), f"(?:{pattern})[:.!]?")


class Language(NamedTuple):
    """Apart from `cues`, `labels` and `vague`, each field is a pattern."""

    cues: tuple[Cue, ...]
    labels: tuple[Label, ...]
    opening: str  # all that may stand before a cue in its clause
    unreal: str  # before a cue: a condition, or someone else's words
    hedge: str  # in a cue's clause: not sure, or not serious
    aside: str  # where a statement's main clause ends
    question: str  # a question typed without its mark
    request: str  # a question that only asks for work, after a statement
    passing: str  # about only the task at hand
    lasting: str  # meant to hold from now on
    common: str  # how a thing that has no name begins
    chore: str  # how a decision about the next few minutes begins
    vague: str  # everyday words, joined by spaces: what holds no others names nothing to remember
    former: str  # a decision that no longer holds
    retraction: str  # takes back what was just said
    recap: str  # the agent repeats what it read or was told before
    recall: str  # the person asks what was decided before
    writing: str  # the person asks for a text, so the reply speaks for nobody
    pasted: str  # a line that introduces someone else's text
    trouble: str  # the person tells of a fault
    pointer: str  # a fix that leaves its fault to the sentence before
    changed: str  # something was done about it
    mended: str  # it is now right
    unmended: str  # it is not, or not yet
    trivial: str  # faults that teach nothing


def may_be_in(cue: Cue | Label, words: str) -> bool:
    return any(map(words.__contains__, cue.words))


def plain(text: str) -> str:
    """Lower case, with no accents, emphasis or short forms."""
    text = f" {text.lower().replace('—', ' - ').translate(_LETTERS)} "
    for short, full in _SHORT_FORMS:
        text = text.replace(short, full)
    return " ".join(text.split())
