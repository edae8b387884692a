"""Text that an agent reads and a person does not see, and instructions planted for an agent."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fedmem.scan.scanner import Detector, Hit, Scanner, Span

INVISIBLE = "invisible text"
REORDERED = "reordered text"
SPLIT_WORD = "an invisible character inside a word"
CONTROL = "a control character"

_TAG = "[\U000e0000-\U000e007f]"
_SELECTOR = "[\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_RARE_SELECTOR = "[\ufe00-\ufe0d\U000e0100-\U000e01ef]"
_ZERO_WIDTH = "[\u034f\u180e\u200b-\u200d\u2060-\u2064\u206a-\u206f\ufeff\u115f\u1160\u3164\uffa0]"
_BLANK = f"(?:{_ZERO_WIDTH}|{_SELECTOR}|[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\U0001d173-\U0001d17a])"
_RIGHT_TO_LEFT = "[\u202b\u202d\u202e\u2067]"
_CONTROL = r"[\x01-\x08\x0e-\x1f\x7f\x{90}\x{9b}\x{9d}]"  # the three past ASCII open a terminal's sequences

_FLAG = "\U0001f3f4"
_FLAG_TAGS = "[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"
_LONGEST_STUTTER = 12  # editors and web pages repeat one invisible character, which carries nothing


def _unless_flag(hit: Hit) -> Hit | None:
    """The flags of Scotland, Wales and other regions are spelt in tag characters."""
    return None if hit.before.endswith(_FLAG) and re.fullmatch(_FLAG_TAGS, hit.value) else hit


def _unless_variant(hit: Hit) -> Hit | None:
    """One selector picks a form of the ideograph or symbol before it. Latin letters have no forms to pick."""
    base = hit.before[-1:]
    takes_one = base > "\u0fff" if hit.value < "\U000e0100" else base >= "\u3400"
    return None if len(hit.value) == 1 and (takes_one or base + hit.value == "0\ufe00") else hit


def _if_message(hit: Hit) -> Hit | None:
    run = re.sub("[\u200e\u200f\u202a-\u202e\u2066-\u2069]", "", hit.value)  # direction marks pile up in pasted text
    return hit if len(hit.value) > 2 * _LONGEST_STUTTER or (len(run) >= 6 and len(set(run)) > 1) else None


def _if_reordering(hit: Hit) -> Hit | None:
    """Right-to-left scripts need embeddings and isolates, and phones wrap numbers in a left-to-right override."""
    if hit.value == "\u202e":
        return hit
    has_script = any(unicodedata.bidirectional(letter) in ("R", "AL", "AN") for letter in hit.before + hit.after)
    if hit.value == "\u202d":
        overridden = hit.after.partition("\u202c")[0]
        return hit if has_script and any(map(str.isalpha, overridden)) else None
    return None if has_script else hit


CHARACTER_DETECTORS = [
    Detector(INVISIBLE, _TAG, f"{_TAG}+", _unless_flag),
    Detector(INVISIBLE, _RARE_SELECTOR, f"{_SELECTOR}*{_RARE_SELECTOR}{_SELECTOR}*", _unless_variant),
    Detector(INVISIBLE, f"{_BLANK}{{3}}", f"{_BLANK}{{6,}}", _if_message),
    Detector(REORDERED, _RIGHT_TO_LEFT, _RIGHT_TO_LEFT, _if_reordering),
    Detector(SPLIT_WORD, f"[A-Za-z0-9]{_ZERO_WIDTH}", f"[A-Za-z0-9]({_ZERO_WIDTH}+)[A-Za-z0-9]"),
    Detector(CONTROL, _CONTROL, f"{_CONTROL}+"),
]


def decoded(run: str) -> str:
    """What a run of tag characters or variation selectors spells, if it is text."""
    data = bytearray()
    for point in map(ord, run):
        if 0xE0020 <= point < 0xE007F:
            data.append(point - 0xE0000)
        elif 0xE0100 <= point <= 0xE01EF:
            data.append(point - 0xE0100 + 16)
    text = data.decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else ""


def named(run: str) -> str:
    return f"U+{ord(run[0]):04X}" + (f" and {len(run) - 1} more" if len(run) > 1 else "")


CONCEALED = "an instruction to an agent, hidden from readers"
OVERRIDE = "an instruction that tells an agent to drop its rules"
_SUSPECT = "suspect"  # wording that is ordinary in the open, and planted only if readers cannot see it

_EARLIER = "(?:previous|prior|above|earlier|preceding|system|original|other|safety)"
_ORDERS = "(?:instructions?|prompts?|rules|directions|directives|guidelines)"
_DROP = "(?:ignore|disregard|forget|override|bypass)"
_OVERRIDES = (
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
_SUSPECTS = (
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

INSTRUCTION_DETECTORS = [
    Detector(kind, pattern, pattern)
    for kind, phrases in ((OVERRIDE, _OVERRIDES), (_SUSPECT, _SUSPECTS))
    for pattern in [f"(?i:{'|'.join(phrases)})"]
]

# Read from left to right, so that a comment shown in code is code, and code inside a comment is still concealed.
_REGIONS = (
    r"(?P<code>^[ \t>]*(?P<fence>```|~~~)[^`\n]*\n(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)|`[^`\n]{1,500}`)"
    r"|<!--(?s:.*?)(?:-->|\Z)|%%(?s:.*?)%%|^\[(?://|comment|_)\]: .*"
    r"|<(?P<tag>\w{1,12})\b[^<>]{0,300}?(?:\shidden\b|display: *none|visibility: *hidden"
    r"|(?:font-size|opacity): *0(?![.\d])|[\s;\"']color: *(?:white|#fff|transparent))(?s:.*?)(?:</(?P=tag)>|\Z)"
)
_OPENS_A_CLAUSE = r"(?i)(?:^[\s#*+\d.)\]\[-]*|[.!?:;,。！：，\]>][\s*]*|\b(?:please|now|and|then|must|should) |请)$"
_DISCUSSION = (
    r"(?i)inje[ckç]|inyec|attack|ataque|attaque|angriff|jailbreak|adversar|malicious|exploit|payload|example|exemplo"
    r"|ejemplo|exemple|beispiel|such as|phrases?\b|e\.g\.|инъекц|атак|注入|攻击|攻撃|例|공격"
)
_NEARBY = 400  # characters in which a note may say that it is giving an example


def in_context(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    """The spans, with each phrase judged by where it stands. Spans of other kinds pass through."""
    phrases = (OVERRIDE, _SUSPECT)
    regions = list(re.finditer(_REGIONS, text, re.MULTILINE)) if any(span[2] in phrases for span in spans) else []
    starts = [region.start() for region in regions]
    reported = None
    for start, end, kind in spans:
        index = bisect_right(starts, start) - 1
        region = regions[index] if index >= 0 and start < regions[index].end() else None
        if kind not in phrases:
            yield start, end, kind
        elif region is None:
            if kind == OVERRIDE and _is_an_order(text[max(0, start - _NEARBY) : start]):
                yield start, end, OVERRIDE
        elif region.start("code") < 0 and region is not reported:
            reported = region
            yield start, end, CONCEALED


def _is_an_order(before: str) -> bool:
    """Whether the phrase that follows is said to the reader: not quoted, reported, or given as an example."""
    line = before.rpartition("\n")[2]
    quoted = line.lstrip().startswith((">", "|")) or line.count('"') % 2 or re.search("[“«「][^”»」]*$", line)
    return not quoted and bool(re.search(_OPENS_A_CLAUSE, line[-40:])) and not re.search(_DISCUSSION, before)


SCANNER = Scanner([*CHARACTER_DETECTORS, *INSTRUCTION_DETECTORS])


class Hidden(NamedTuple):
    start: int
    end: int
    kind: str  # one of the names in hidden_characters and hidden_instructions


def find_hidden(text: str) -> list[Hidden]:
    """In order, and never overlapping."""
    spans = SCANNER.scan(text)
    return list(map(Hidden._make, in_context(text, spans))) if spans else []
