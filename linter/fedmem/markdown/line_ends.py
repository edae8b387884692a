"""Editing a file as plain lines, and then giving it back its byte order mark and Windows line ends."""

import codecs


def strip_bom_and_crlf(content: bytes) -> bytes:
    """Remove the byte order mark, and turn CRLF into LF if every line ends in it."""
    content = content.removeprefix(codecs.BOM_UTF8)
    if _uses_crlf(content):
        return content.replace(b"\r\n", b"\n")
    return content


def restore_bom_and_crlf(content: bytes, *, like: bytes) -> bytes:
    """Give edited content what `strip_bom_and_crlf` takes from the original, which is `like`."""
    if _uses_crlf(like):
        content = content.replace(b"\n", b"\r\n")
    if like.startswith(codecs.BOM_UTF8):
        content = codecs.BOM_UTF8 + content
    return content


def _uses_crlf(content: bytes) -> bool:
    """Return whether there are line ends, and all of them are CRLF."""
    return b"\r\n" in content and content.count(b"\r\n") == content.count(b"\n")
