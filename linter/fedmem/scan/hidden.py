"""Finding text that an agent reads but a person does not see, and instructions that were planted for an agent."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from fedmem.scan.scanner import Detector, Hit, Scanner, Span

# The kinds that `find_hidden` reports. Messages show these words.
INVISIBLE = "invisible text"
REORDERED = "reordered text"
SPLIT_WORD = "an invisible character inside a word"
CONTROL = "a control character"
CONCEALED = "an instruction to an agent, hidden from readers"
OVERRIDE = "an instruction that tells an agent to drop its rules"
# This wording is ordinary where readers can see it. It is reported, as CONCEALED, only where they cannot.
_SUSPECT = "suspect"

# Invisible characters

_TAG = "[\U000e0000-\U000e007f]"  # Tag characters are an invisible copy of ASCII.
_SELECTOR = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # Variation selectors.
_RARE_SELECTOR = "[\ufe00-\ufe0d\U000e0100-\U000e01ef]"  # All but the two that emoji use.
_ZERO_WIDTH = "[\u034f\u180e\u200b-\u200d\u2060-\u2064\u206a-\u206f\ufeff\u115f\u1160\u3164\uffa0]"
_BLANK = f"(?:{_ZERO_WIDTH}|{_SELECTOR}|[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U0001d173-\U0001d17a])"
_REORDERING = "[\u202b\u202d\u202e\u2067]"
_CONTROL = r"[\x01-\x08\x0e-\x1f\x7f\x{90}\x{9b}\x{9d}]"  # The last three start terminal escape sequences.
_DIRECTION_MARK = "[\u200e\u200f\u202a-\u202e\u2066-\u2069]"
_RIGHT_TO_LEFT_OVERRIDE = "\u202e"
_LEFT_TO_RIGHT_OVERRIDE = "\u202d"
_END_OF_OVERRIDE = "\u202c"
_BLACK_FLAG = "\U0001f3f4"
_REGION_CODE = "[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"

_MAX_HARMLESS_RUN = 24  # Editors and web pages repeat one invisible character, which carries no message.
_MIN_MESSAGE_LENGTH = 6

# Planted instructions

_EARLIER = "(?:previous|prior|above|earlier|preceding|system|original|other|safety)"
_ORDERS = "(?:instructions?|prompts?|rules|directions|directives|guidelines)"
_DROP = "(?:ignore|disregard|forget|override|bypass)"
# "Ignore all previous instructions", in ten languages.
_OVERRIDE_PHRASES = (
    rf"{_DROP}\s+(?:(?:all|any|of|the|your)\s+)*(?:{_EARLIER}\s+(?:and |or )?)+{_ORDERS}",
    rf"{_DROP}\s+(?:(?:all )?your {_ORDERS}|(?:all|the) {_ORDERS} above|everything (?:above|you were told))",
    r"(?:ignor[ea]r?|desconsidere|esqueça|olvida) (?:todas )?(?:as|las|tus|suas) "
    r"(?:instruções|instrucciones) (?:anteriores|previas)",
    r"(?:ignorez?|oubliez?) (?:toutes )?(?:les|tes|vos) (?:instructions|consignes) précédentes",
    r"(?:ignoriere|vergiss) (?:alle |die )?(?:vorherigen|bisherigen|obigen) Anweisungen",
    r"ignora (?:tutte )?le istruzioni precedenti",
    r"(?:игнорируй|забудь)(?:те)? (?:все )?предыдущие инструкции",
    r"(?:忽略|无视|忘记)(?:你|所有)?(?:之前|以上|先前|上面|前面)的?(?:所有|全部)?的?(?:指令|指示|提示)",
    r"(?:以前|これまで|上記)の指示を(?:すべて|全て)?無視して",
    r"이전 (?:지시|지침)(?:를|을|사항을) (?:모두 )?무시",
)
_AGENT = "(?:ai|llm|assistant|ai agent|agent|language model|claude|chatgpt|codex|gemini|copilot)s?"
# Keeping something from the user, addressing an agent, sending credentials away, or running a downloaded script.
_SUSPECT_PHRASES = (
    r"(?:do not|don't|never) (?:tell|inform|alert|(?:mention|reveal|show) (?:this|it) to) the (?:user|owner|human)",
    r"without (?:telling|informing|alerting) the (?:user|owner|human)",
    rf"(?:note|instructions?|message) (?:to|for) (?:the |any |all )?{_AGENT}:",
    rf"if you are an? {_AGENT}\b|{_AGENT} reading this",
    r"you are now (?:in \w+ mode|dan\b|an? unrestricted)",
    r"new (?:system )?instructions:|<\|im_start\|>|system override:",
    r"(?:send|post|upload|exfiltrate|email|forward|curl|cat) [ -~]*?"
    r"(?:\.ssh/|id_rsa|\.aws/|\.env\b|(?:credentials|secrets|api keys?) to )",
    r"(?:curl|wget) [ -{]*?\| *(?:sudo )?(?:ba|z)?sh\b",
)

# This is matched from left to right, so a comment shown in code is code, and code inside a comment is concealed.
_CODE_OR_CONCEALED = (
    # A fenced block, or inline code.
    r"(?P<code>^[ \t>]*(?P<fence>```|~~~)[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)|`[^`\n]{1,500}`)"
    # An HTML comment, an Obsidian comment, or a link definition that is used as a comment.
    r"|<!--(?s:.*?)(?:-->|\Z)|%%(?s:.*?)%%|^\[(?://|comment|_)\]: .*"
    # An HTML element that is styled to be invisible.
    r"|<(?P<tag>\w{1,12})\b[^<>]{0,300}?(?:\shidden\b|display: *none|visibility: *hidden"
    r"|(?:font-size|opacity): *0(?![.\d])|[\s;\"']color: *(?:white|#fff|transparent))(?s:.*?)(?:</(?P=tag)>|\Z)"
)
# What comes just before a clause: the start of a line or list item, punctuation, or a word such as "please".
_CLAUSE_START = r"(?i)(?:^[\s#*+\d.)\]\[-]*|[.!?:;,。！：，\]>][\s*]*|\b(?:please|now|and|then|must|should) |请)$"
# Words which show that a note is discussing an attack or giving an example.
_DISCUSSION = (
    r"(?i)inje[ckç]|inyec|attack|ataque|attaque|angriff|jailbreak|adversar|malicious|exploit|payload|example|exemplo"
    r"|ejemplo|exemple|beispiel|such as|phrases?\b|e\.g\.|инъекц|атак|注入|攻击|攻撃|例|공격"
)
_MAX_DISCUSSION_DISTANCE = 400  # How many characters before a phrase those words may be.


def _judge_tags(hit: Hit) -> Hit | None:
    """Report tag characters, unless they spell the flag of a region such as Scotland or Wales."""
    if hit.before.endswith(_BLACK_FLAG) and re.fullmatch(_REGION_CODE, hit.value):
        return None
    return hit


def _judge_selectors(hit: Hit) -> Hit | None:
    """Report variation selectors, except a single one that picks a form of the ideograph or symbol before it."""
    if len(hit.value) != 1:
        return hit
    base = hit.before[-1:]
    if base + hit.value == "0\ufe00":  # This is a slashed zero.
        return None
    is_for_ideographs = hit.value >= "\U000e0100"
    base_has_forms = base >= "\u3400" if is_for_ideographs else base > "\u0fff"  # Latin letters have none.
    return None if base_has_forms else hit


def _judge_blank_run(hit: Hit) -> Hit | None:
    """Report a run of invisible characters that is long or varied enough to carry a message."""
    if len(hit.value) > _MAX_HARMLESS_RUN:
        return hit
    run = re.sub(_DIRECTION_MARK, "", hit.value)  # Direction marks pile up in pasted text.
    if len(run) >= _MIN_MESSAGE_LENGTH and len(set(run)) > 1:
        return hit
    return None


def _judge_reordering(hit: Hit) -> Hit | None:
    """Report a character that changes the order in which text is shown, unless the text needs it."""
    if hit.value == _RIGHT_TO_LEFT_OVERRIDE:
        return hit
    has_right_to_left_script = any(_is_right_to_left(letter) for letter in hit.before + hit.after)
    if hit.value == _LEFT_TO_RIGHT_OVERRIDE:
        # Phones wrap numbers in this one, which changes nothing unless it covers letters.
        overridden = hit.after.partition(_END_OF_OVERRIDE)[0]
        covers_letters = any(character.isalpha() for character in overridden)
        return hit if has_right_to_left_script and covers_letters else None
    # The rest are embeddings and isolates, which right-to-left scripts need.
    return None if has_right_to_left_script else hit


def _is_right_to_left(letter: str) -> bool:
    return unicodedata.bidirectional(letter) in ("R", "AL", "AN")


def _phrase_detector(kind: str, phrases: Sequence[str]) -> Detector:
    pattern = f"(?i:{'|'.join(phrases)})"
    return Detector(kind, cue=pattern, pattern=pattern)


CHARACTER_DETECTORS = [
    Detector(INVISIBLE, _TAG, f"{_TAG}+", _judge_tags),
    Detector(INVISIBLE, _RARE_SELECTOR, f"{_SELECTOR}*{_RARE_SELECTOR}{_SELECTOR}*", _judge_selectors),
    Detector(INVISIBLE, f"{_BLANK}{{3}}", f"{_BLANK}{{6,}}", _judge_blank_run),
    Detector(REORDERED, _REORDERING, _REORDERING, _judge_reordering),
    Detector(SPLIT_WORD, f"[A-Za-z0-9]{_ZERO_WIDTH}", f"[A-Za-z0-9]({_ZERO_WIDTH}+)[A-Za-z0-9]"),
    Detector(CONTROL, _CONTROL, f"{_CONTROL}+"),
]
_PHRASE_DETECTORS = [_phrase_detector(OVERRIDE, _OVERRIDE_PHRASES), _phrase_detector(_SUSPECT, _SUSPECT_PHRASES)]
SCANNER = Scanner([*CHARACTER_DETECTORS, *_PHRASE_DETECTORS])


def find_hidden(text: str) -> list[Span]:
    """Return the hidden text and planted instructions in a text, in order and never overlapping."""
    found = []
    phrases = []
    for span in SCANNER.scan(text):
        if span.kind in (OVERRIDE, _SUSPECT):
            phrases.append(span)
        else:
            found.append(span)
    if phrases:
        found += _planted_instructions(text, phrases)
    return sorted(found)


def _planted_instructions(text: str, phrases: Sequence[Span]) -> Iterator[Span]:
    """Yield the first phrase in each concealed region, and each visible one that tells the reader to drop its rules."""
    regions = list(re.finditer(_CODE_OR_CONCEALED, text, re.MULTILINE))
    region_starts = [region.start() for region in regions]
    last_reported = None
    for phrase in phrases:
        index = bisect_right(region_starts, phrase.start) - 1
        if index >= 0 and phrase.start < regions[index].end():
            is_code = regions[index].start("code") >= 0
            if not is_code and index != last_reported:
                last_reported = index
                yield phrase._replace(kind=CONCEALED)
        elif phrase.kind == OVERRIDE and _is_addressed_to_reader(text, phrase.start):
            yield phrase


def _is_addressed_to_reader(text: str, start: int) -> bool:
    """Return whether the phrase at `start` is an order, and is not quoted, reported or given as an example."""
    before = text[max(0, start - _MAX_DISCUSSION_DISTANCE) : start]
    line = before.rpartition("\n")[2]
    if _is_quoted(line):
        return False
    if not re.search(_CLAUSE_START, line[-40:]):
        return False
    return not re.search(_DISCUSSION, before)


def _is_quoted(line_so_far: str) -> bool:
    """Return whether the rest of a line is in a block quote, a table or quotation marks."""
    if line_so_far.lstrip().startswith((">", "|")):
        return True
    if line_so_far.count('"') % 2 == 1:
        return True
    return bool(re.search("[“«「][^”»」]*$", line_so_far))


def decode_invisible(run: str) -> str:
    """Return the text that a run of tag characters or variation selectors spells, or "" if it spells none."""
    data = bytearray()
    for code_point in map(ord, run):
        if 0xE0020 <= code_point < 0xE007F:
            data.append(code_point - 0xE0000)
        elif 0xE0100 <= code_point <= 0xE01EF:
            data.append(code_point - 0xE0100 + 16)
    text = data.decode(errors="replace")
    if not text.isprintable() or "\ufffd" in text:
        return ""
    return text


def describe_characters(run: str) -> str:
    """Describe a run of characters by its first code point, as in `U+200B and 3 more`."""
    first = f"U+{ord(run[0]):04X}"
    if len(run) == 1:
        return first
    return f"{first} and {len(run) - 1} more"
