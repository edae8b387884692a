"""Tokens of providers that no table lists, recognised by the convention of a short prefix and a long random body."""

import re

from fedmem.scan.scanner import Detector, Hit
from fedmem.scan.secret_tokens import ALNUM, BASE64URL, judge_ambiguous_token

_KIND = "token with a provider's prefix"

# What comes before a token that is not inside a path, a name or encoded data.
_STANDS_ALONE = r"""(?:^|[\s"'`(\[<|*=:,]|[^\x00-\x7f])"""
_SECRET_WORD = "[_-](?:api|apikey|key|sk|pat|oat|secret|sec|token|live|prod|production)[_-]"
_MIXED_CASE_BODY = f"_[a-z0-9]*[A-Z]{ALNUM}{{16}}"
_MIN_BODY_WITHOUT_SECRET_WORD = 32  # The ids of customers, messages and requests are shorter.

# Keys that are meant to be published, hashes, and the ids and file names that are as long as a token.
_NOT_SECRET = (
    r"(?i)(?:^|[_-])(?:pk|pub|public|publishable|phc|pkey|site|client|cache|sha\d*|md5|h1|nonce|cs|id|msg|req|resp"
    r"|img|image|file|verification)[_-]"
)
_INSIDE_URL = r"(?:://|www\.)\S*$"
_REST_OF_FILE_NAME = r"\.[a-z]|[/+=]|\]\]"
_ID_LABEL = r"(?i)(?:id|etag|nonce)\W{1,4}$"


def _judge_token(hit: Hit) -> Hit | None:
    if re.search(_INSIDE_URL, hit.before + hit.label) or re.match(_REST_OF_FILE_NAME, hit.after):
        return None
    if re.search(_NOT_SECRET, hit.value[:24]):
        return None
    return judge_ambiguous_token(hit)


def _judge_token_without_secret_word(hit: Hit) -> Hit | None:
    """Report a token whose prefix has no word such as `key`, but only if it has a shape that base64 seldom takes."""
    body = hit.value.rpartition("_")[2]
    if len(body) < _MIN_BODY_WITHOUT_SECRET_WORD:
        return None
    if not re.search("[a-z][A-Z]", body) or not re.search(r"\d", body):
        return None
    if hit.after.startswith(("-", "_")) or re.search(_ID_LABEL, hit.before + hit.label):
        return None
    return _judge_token(hit)


UNLISTED_DETECTORS = [
    Detector(
        _KIND,
        cue=f"{_SECRET_WORD}{ALNUM}{{20}}",
        pattern=f"{_STANDS_ALONE}([A-Za-z]{{2,12}}(?:_[a-z]+)?{_SECRET_WORD}{ALNUM}{{20}}{BASE64URL}*)",
        judge=_judge_token,
    ),
    Detector(
        _KIND,
        cue=_MIXED_CASE_BODY,
        pattern=f"{_STANDS_ALONE}((?:[a-z]{{2,12}}_)?[a-z]{{3,12}}{_MIXED_CASE_BODY}{ALNUM}*)",
        judge=_judge_token_without_secret_word,
    ),
]
