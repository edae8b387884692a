"""Instructions planted for an agent, told from a note that only discusses them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from fedmem.guards.scanner import Detector, Span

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

DETECTORS = [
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
