"""Tokens of providers that no table lists, by the convention that most follow: a short prefix and a random body."""

import re

from fedmem.guards.scanner import Detector, Hit
from fedmem.guards.secret_tokens import AN, URL, unless_words

KIND = "token with a provider's prefix"

_STANDS_ALONE = r"""(?:^|[\s"'`(\[<|*=:,]|[^\x00-\x7f])"""  # not inside a path, a name or encoded data
_SAYS_SECRET = "[_-](?:api|apikey|key|sk|pat|oat|secret|sec|token|live|prod|production)[_-]"
_MIXED_CASE = f"_[a-z0-9]*[A-Z]{AN}{{16}}"
_LEAST_UNMARKED_BODY = 32  # the ids of customers, messages and requests are shorter

# Keys that are meant to be published, hashes, and the ids and file names that run as long as a token.
_NOT_SECRET = (
    r"(?i)(?:^|[_-])(?:pk|pub|public|publishable|phc|pkey|site|client|cache|sha\d*|md5|h1|nonce|cs|id|msg|req|resp"
    r"|img|image|file|verification)[_-]"
)


def _unlisted(hit: Hit) -> Hit | None:
    in_address = re.search(r"(?:://|www\.)\S*$", hit.before + hit.label)
    in_file_name = re.match(r"\.[a-z]|[/+=]|\]\]", hit.after)
    if in_address or in_file_name or re.search(_NOT_SECRET, hit.value[:24]):
        return None
    return unless_words(hit)


def _unmarked(hit: Hit) -> Hit | None:
    """With no word to say that it is secret, the shape must be one that base64 seldom takes."""
    body = hit.value.rpartition("_")[2]
    drawn = len(body) >= _LEAST_UNMARKED_BODY and re.search("[a-z][A-Z]", body) and re.search(r"\d", body)
    is_an_id = hit.after.startswith(("-", "_")) or re.search(r"(?i)(?:id|etag|nonce)\W{1,4}$", hit.before + hit.label)
    return _unlisted(hit) if drawn and not is_an_id else None


DETECTORS = [
    Detector(
        KIND,
        f"{_SAYS_SECRET}{AN}{{20}}",
        f"{_STANDS_ALONE}([A-Za-z]{{2,12}}(?:_[a-z]+)?{_SAYS_SECRET}{AN}{{20}}{URL}*)",
        _unlisted,
    ),
    Detector(KIND, _MIXED_CASE, f"{_STANDS_ALONE}((?:[a-z]{{2,12}}_)?[a-z]{{3,12}}{_MIXED_CASE}{AN}*)", _unmarked),
]
