"""The one check for "this names a client". Review, the linter, recall and the guard all use `Names.mentions`.

A coined name, such as Globex, counts wherever it stands, in any letter case and with any accents or punctuation. An
ordinary word, such as Apple or shop, is a certain mention only where it is used as a name.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from fedmem.markdown.entries import lines_of_entries, split_entries
from fedmem.markdown.text import Lines
from fedmem.patterns import compile_set
from fedmem.vault import layout
from fedmem.vault.cache import digest

SHARED_FIELD = "shared"  # `shared: true` shares a note on purpose.
SHARED_MARK = "<!-- shared -->"  # This does the same for one entry.
IN_PATH = 0  # The line of a mention that is in the file's path.

# Every session needs these files, so only the entry that names a client is withheld.
_FILES_OF_ENTRIES = (layout.CONTRACT, layout.RULES, layout.MEMORY, layout.USER, layout.SKILL_INDEX)
_MEDIA = (".gif", ".jpeg", ".jpg", ".m4a", ".mov", ".mp3", ".mp4", ".pdf", ".png", ".wav", ".webp", ".zip")
_LEGAL_FORMS = frozenset({"co", "corp", "corporation", "gmbh", "inc", "llc", "ltd", "ltda", "plc", "sa"})
_PLAIN_LETTERS = {"ß": "ss", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i", "’": "'"}
_OWNER_FOLDER = re.compile(rf"(?i)(?:{layout.CLIENTS}|{layout.PROJECTS})[/\\][\w.-]+")
_ACCENTS_AND_INVISIBLES = "[\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff]"
_FIRST_UNSPACED_LETTER = "\u0e00"  # Thai, and the scripts of East Asia after it, need no space beside a name.
_CONTEXT_CHARACTERS = 200
_MIN_LETTERS_OF_SHORT_FORM = 4  # This passes over "The" and "New".

# What stands before or after an ordinary word when it is used as a name.
_KIND_WORDS = {"client": "(?:cliente?|customer|account)s?", "project": "(?:project|projeto|repo|repository)s?"}
_LABEL = r"""[\s>*_+-]*(?:.*[\[(](?=[\w -]+::))?["']?(\w[\w -]{0,30}?)["'*_]*::?[*_]*(?=\s)"""
_VALUE_START = r"""(?:^|[,;])[\s\["'*_#]*$"""
_VALUE_END = r"""[\]"'*_).]*\s*(?:[,;]|$)|[\])]"""
_ARTICLE = r"(?i)\b(?:an?|the|this|that|each|every|any|my|our|your|their|its|one|whole|per)\s+(?:\w+[ -])?$"
_MID_SENTENCE = r"""[^\W_][,;]?[*_]*\s+[*_("']*$"""
_ACTS = (
    r"(?i) (?:agree[sd]|approve[sd]|ask(?:s|ed)|expects|insists|owes|paid|pays|prefers|refuse[sd]|said|says|signed|told"
    r"|want(?:s|ed)|paga|pediu|prefere|quer)\b"
)
_BEFORE_COMPANY = r"(?i)\b(?:at|for|with|bill|invoice|client|customer) $"
_STATES = r" (?:is|was|has|had|will|does|doesn't|won't|needs|uses|requires|gets)\b"
# Neither a verb nor a capital letter shows that one of these is a name, as in "Next is the build" or "click Next".
_OPENING_WORDS = frozenset({"next", "first", "last", "now", "here", "there", "this", "that", "it", "one", "today"})
_BEFORE_BUTTON = r"(?i)\b(?:click|press|select|choose|tap|hit)(?: on)?\W+$"
# These fields say what a note is, so `status: next` or `type: app` names nobody.
_FIELDS_OF_KIND = frozenset({"status", "type", "kind", "domain", "domains", "risk", "tool", "title", "cssclasses"})


class Name(NamedTuple):
    """One way to name a client or a project."""

    spelling: str  # a folder's name, or an alias
    kind: str  # "client" or "project"
    key: str  # the `name_key` of the client or project
    clients: tuple[str, ...]  # whose work it stands for; a project may have no client


_Spelling = tuple[Name, tuple[str, ...]]  # a name, and one way to write it as words


class Mention(NamedTuple):
    name: Name
    line: int  # counted from 1, or IN_PATH
    column: int
    is_certain: bool  # False for an ordinary word that nothing marks as a name


class _Occurrence(NamedTuple):
    """A place where a name's letters stand, whether or not they are used as a name there."""

    name: Name
    words: tuple[str, ...]
    start: int
    end: int


class Names:
    """The names of a vault's clients and projects. `ScopeIndex.owner_names` builds it."""

    def __init__(self, names: Iterable[Name], domains: Collection[str] = ()) -> None:
        self.names = sorted(names)
        self.domains = sorted(domains)
        self._spellings = [(name, words) for name in self.names for words in _spellings(name)]
        full_spellings = {words for _, words in self._spellings} | {(domain,) for domain in self.domains}
        self._short_forms = set()  # such as ("borealis",) for the client Borealis Health
        for name in self.names:
            words = _short_form(name)
            if words and words not in full_spellings:
                self._short_forms.add(words)
                self._spellings.append((name, words))
        self._cues = " ".join(_cue(words) for _, words in self._spellings)
        self._clients_by_key = {(name.kind, name.key): name.clients for name in self.names}
        self.id = digest((self.names, self.domains))[:16]  # Equal ids mean equal mentions in every text.

    def mentions(self, path: str, text: str) -> list[Mention]:
        """Return each place where a file's path or its whole text, with any frontmatter, names a client or project.

        Pass an empty path for a text that is no file. To learn who may read a file, call `ScopeIndex.ownership_of`.
        """
        plain_path = _plain(_without_standard_folders(path))
        plain = _plain(text)
        candidates = self._candidates(f"{plain_path}\n{plain}")
        found = _judge_in_path(plain_path, self._occurrences(plain_path, candidates))
        return found + self._judge_in_text(plain, self._occurrences(plain, candidates))

    def client_mentions(self, path: str, text: str) -> list[Mention]:
        """Return the certain mentions of a client's work in a file, less those in entries that are shared on purpose.

        The client's or project's folder in a path to another note is left out, since recall removes such a path.
        So are the names of the client whose folder, or whose project's folder, holds the file.
        """
        plain_path = _plain(_without_standard_folders(path))
        plain = _plain(text)
        candidates = self._candidates(f"{plain_path}\n{plain}")
        if not candidates:
            return []
        own_clients = self._clients_of_folder(path)
        if all(own_clients.issuperset(name.clients) for name, _ in candidates):
            return []

        plain = _OWNER_FOLDER.sub(lambda match: "." * len(match[0]), plain)
        in_path = _of_other_clients(self._occurrences(plain_path, candidates), own_clients)
        in_text = _of_other_clients(self._occurrences(plain, candidates), own_clients)
        found = _judge_in_path(plain_path, in_path) + self._judge_in_text(plain, in_text)
        found = [mention for mention in found if mention.is_certain]
        if not found or SHARED_MARK not in text:
            return found
        lines = text.split("\n")
        shared: set[int] = set()
        for entry in split_entries(lines):
            if any(SHARED_MARK in lines[index] for index in entry):
                shared.update(entry)
        return [mention for mention in found if mention.line - 1 not in shared]

    def without_entries(self, text: str, own_client: str | None) -> str:
        """Return a text without the entries that name any client but `own_client`."""
        naming = set()
        for mention in self.client_mentions("", text):
            if set(mention.name.clients) != {own_client}:
                naming.add(mention.line - 1)
        lines = text.split("\n")
        withheld = lines_of_entries(lines, naming)
        return "\n".join(line for index, line in enumerate(lines) if index not in withheld)

    def spans(self, text: str) -> list[tuple[Name, int, int]]:
        """Return the start and end of each name in a text, in order, whether or not it is used as a name there."""
        pieces = [_plain(character) for character in text]
        offsets = []
        for offset, piece in enumerate(pieces):
            offsets += [offset] * len(piece)
        plain = "".join(pieces)
        found = self._occurrences(plain, self._candidates(plain))
        return [(name, offsets[start], offsets[end - 1] + 1) for name, _, start, end in found]

    def _clients_of_folder(self, path: str) -> set[str]:
        """Return the client whose folder holds a file, or the clients of the project whose folder does."""
        for kind in ("client", "project"):
            member = layout.member_of(path, layout.MEMBER_FOLDERS[kind])
            if member:
                return set(self._clients_by_key.get((kind, layout.name_key(member)), ()))
        return set()

    def _candidates(self, plain: str) -> list[_Spelling]:
        """Return the spellings whose `_cue` is in a text. It takes one pass, however many names there are."""
        if not self._spellings:
            return []
        indexes = _cue_matcher(self._cues).Match(plain.encode(errors="replace"))
        if not indexes:
            return []
        return [self._spellings[index] for index in sorted(indexes)]

    def _judge_in_text(self, plain: str, occurrences: list[_Occurrence]) -> list[Mention]:
        lines = Lines(plain)
        found = []
        for name, words, start, end in occurrences:
            may_be_name = name.key not in self.domains or name.kind == "client"
            is_certain = may_be_name and (_is_used_as_name(name, plain, start, end) or _is_coined(words))
            found.append(Mention(name, *lines.position(start), is_certain))
        return found

    def _occurrences(self, plain: str, candidates: list[_Spelling]) -> list[_Occurrence]:
        """Return where each name stands, in order. A name inside a longer one, as in "Acme Labs", is left out."""
        found = []
        for name, words in candidates:
            for match in _pattern(words).finditer(plain):
                if not _stands_alone(plain, *match.span()):
                    continue
                if words not in self._short_forms or _is_short_name(plain, *match.span()):
                    found.append(_Occurrence(name, words, *match.span()))

        kept = []
        widest = (-1, -1)
        for place in sorted(found, key=lambda place: (place.start, -place.end)):
            if place.end > widest[1] or (place.start, place.end) == widest:
                widest = (place.start, place.end)
                kept.append(place)
        return kept


def is_withheld_by_entry(path: str) -> bool:
    """Return whether a file loses only the entries that name another client, and is otherwise served."""
    return path in _FILES_OF_ENTRIES or layout.kind_of(path) == "pack"


def is_media(path: str) -> bool:
    """Return whether a file is an image, a recording or the like, of which only the path can be checked."""
    return path.lower().endswith(_MEDIA)


def clients_in(mentions: Iterable[Mention]) -> frozenset[str]:
    """Return the keys of the clients whose work some mentions stand for."""
    clients: set[str] = set()
    for mention in mentions:
        clients.update(mention.name.clients)
    return frozenset(clients)


# Finding a name


def _of_other_clients(occurrences: list[_Occurrence], own_clients: set[str]) -> list[_Occurrence]:
    return [place for place in occurrences if not own_clients.issuperset(place.name.clients)]


def _judge_in_path(plain_path: str, occurrences: list[_Occurrence]) -> list[Mention]:
    found = []
    for name, words, start, end in occurrences:
        is_certain = _is_folder_or_file(name, plain_path, start, end) or _is_coined(words)
        found.append(Mention(name, IN_PATH, 1, is_certain))
    return found


def _plain(text: str) -> str:
    """Return a text without accents, invisible characters and wide forms. Its letter case and lines stay."""
    if text.isascii():
        return text
    bare = re.sub(_ACCENTS_AND_INVISIBLES, "", unicodedata.normalize("NFKD", text))
    plain = unicodedata.normalize("NFC", bare)
    for letter, replacement in _PLAIN_LETTERS.items():  # `str.translate` is many times slower on such text.
        plain = plain.replace(letter, replacement)
    return plain


def _spellings(name: Name) -> Iterator[tuple[str, ...]]:
    """Yield the words of a name. "Acme Corp" is also called "Acme"."""
    words = _words_of(name)
    if words:
        yield words
    if name.kind == "client" and len(words) > 1 and words[-1] in _LEGAL_FORMS:
        yield words[:-1]


def _short_form(name: Name) -> tuple[str, ...]:
    """Return the one word that people may shorten a client's name to. The result is empty if there is none."""
    words = _words_of(name)
    if name.kind != "client" or len(words) < 2:
        return ()
    long_words = [word for word in words if len(word) >= _MIN_LETTERS_OF_SHORT_FORM and word not in _LEGAL_FORMS]
    return tuple(long_words[:1])


def _words_of(name: Name) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _plain(name.spelling).lower()))


def _cue(words: tuple[str, ...]) -> str:
    """Return a pattern that matches every text in which a name stands alone.

    It passes over a name inside a longer word, or a project called app would have each "approved" looked at closely.
    """
    word = words[0]  # It has only letters and digits.
    if not (word.isascii() and word.isalpha()):
        return f"(?i){word}"
    start = f"(?:(?:^|[^A-Za-z]){word[0]}|{word[0].upper()})"
    end = "(?:[^a-z]|$)" if len(words) == 1 else ""  # The next word may follow without a space.
    return f"{start}(?i:{word[1:]}){end}"


@cache
def _cue_matcher(cues: str) -> Any:
    """Return a matcher whose `Match` gives the indexes of those of these cues that a text holds."""
    return compile_set(cues.split(" "))


@cache
def _pattern(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(r"(?:%20|[\W_]{0,3}|\s+)".join(map(re.escape, words)), re.IGNORECASE)


def _stands_alone(text: str, start: int, end: int) -> bool:
    return _is_word_break(text[start - 1 : start], text[start]) and _is_word_break(text[end - 1], text[end : end + 1])


def _is_word_break(left: str, right: str) -> bool:
    """A word also ends inside `globexApi` and `globex2026`, and beside a script that has no spaces."""
    if not left.isalnum() or not right.isalnum() or max(left, right) >= _FIRST_UNSPACED_LETTER:
        return True
    return left.isdigit() != right.isdigit() or (left.islower() and right.isupper())


def _is_coined(words: tuple[str, ...]) -> bool:
    from fedmem.vault.ordinary_words import is_ordinary  # It loads gzip and a word list, which few runs need.

    if len(words) > 1 and (words[-1] in _LEGAL_FORMS or any(len(word) == 1 or word.isdecimal() for word in words)):
        return True  # such as `apple-inc`, `at-t` or `studio-54`
    return not all(map(is_ordinary, words))


def _without_standard_folders(path: str) -> str:
    top, _, rest = path.partition("/")
    if top == layout.DOMAINS and "/" in rest:
        return rest.partition("/")[2]
    return rest if top in layout.FOLDERS else path


# Telling whether an ordinary word is used as a name


def _is_folder_or_file(name: Name, path: str, start: int, end: int) -> bool:
    """A folder may bear either kind of name, but `api.md` is more likely about APIs than about the project `api`."""
    if start and path[start - 1] != "/":
        return False
    return path[end : end + 1] == "/" or (name.kind == "client" and path[end:].lower() == ".md")


def _rest_of_line(text: str, start: int, end: int) -> tuple[str, str]:
    """Return what stands before and after a word on its line."""
    before = text[max(0, start - _CONTEXT_CHARACTERS) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT_CHARACTERS].partition("\n")[0]
    return before, after


def _is_short_name(text: str, start: int, end: int) -> bool:
    """Return whether one word of a longer name stands for all of it. An ordinary word needs clear signs of that."""
    word = text[start:end]
    if _is_coined((word.lower(),)):
        return True
    before, after = _rest_of_line(text, start, end)
    if not word.istitle() or word.lower() in _OPENING_WORDS or re.search(_ARTICLE, before):
        return False
    if re.match(r"[ -][A-Z]", after):
        return False  # It is part of another name.
    return bool(after.startswith("'s") or re.match(_ACTS, after) or re.search(_BEFORE_COMPANY, before))


def _is_used_as_name(name: Name, text: str, start: int, end: int) -> bool:
    before, after = _rest_of_line(text, start, end)
    if re.match(r"[^\W_]|\.[a-z]", after) or before[-1:].isalnum():
        return False  # It is part of `nextPage` or `Next.js`.
    if _is_called_so(name, before, after) or _is_marked_up(before, after):
        return True
    if _is_field_value(text, start, before, after):
        return True
    return _reads_as_name(name, text[start:end], before, after)


def _is_called_so(name: Name, before: str, after: str) -> bool:
    """Match "the shop project", "project shop" and the tag `client/apple`, but not "the next client"."""
    kind = _KIND_WORDS[name.kind]
    if re.search(rf"""(?i)(?<![^\W_]){kind}[/=][\["'`]*$""", before):
        return True
    if name.key in _OPENING_WORDS:
        return False
    if re.match(rf"""(?i)["'`*]* {kind}\b""", after):
        return not re.search(r"(?i)\b(?:an?|each|every|any) (?:\w+ )?$", before)
    return re.search(rf"""(?i)(?<![^\W_]){kind}[ _-]["'`*]*$""", before) is not None


def _is_marked_up(before: str, after: str) -> bool:
    """Match a name in backticks, a wikilink or a tag."""
    if before.endswith("`") and after.startswith("`"):
        return True
    if before.endswith("[[") and after.startswith(("]]", "|", "#")):
        return True
    return re.search(r"(?:^|\s)#$", before) is not None and not re.match(r"[\w-]", after)


def _is_field_value(text: str, start: int, before: str, after: str) -> bool:
    """Match a whole value, or an item of a list, in frontmatter, an inline field or a label."""
    if not re.match(_VALUE_END, after):
        return False
    label = re.match(_LABEL, before)
    if label and re.search(_VALUE_START, before[label.end() :]):
        return label[1].lower() not in _FIELDS_OF_KIND
    if not re.fullmatch(r"""\s*- +["'#]*""", before):
        return False
    earlier = text[max(0, start - _CONTEXT_CHARACTERS * 5) : start]
    key = re.search(r"(?m)^ *([\w-]+):[ \t]*\n(?: *- .*\n)*.*\Z", earlier)
    return key is not None and key[1].lower() not in _FIELDS_OF_KIND


def _reads_as_name(name: Name, written: str, before: str, after: str) -> bool:
    """Match a possessive, a capital letter in mid-sentence, or the subject of a verb."""
    has_article = re.search(_ARTICLE, before) is not None
    if after.startswith("'s") and not has_article and not before.endswith("-"):
        return True
    if not written[0].isupper():
        return name.kind == "client" and re.search("[-_]", written) is not None  # spelt as its folder is
    if name.kind == "project" and (has_article or written.isupper()):
        return False  # "the App" and "an API" are anyone's.
    if name.kind == "client" and re.search(r"\W[A-Z]", written):
        return True  # such as "Home Depot"
    if re.match(_ACTS, after) or (re.match(_STATES, after) and name.key not in _OPENING_WORDS):
        return True
    if re.fullmatch(r"#+ +", before) and not after.strip():
        return name.kind == "client" and name.key not in _OPENING_WORDS
    if not re.search(_MID_SENTENCE, before) or re.search(_BEFORE_BUTTON, before):
        return False
    # In "Next Steps" and "Google App Engine", the capital belongs to a title or to a longer name.
    is_in_longer_name = re.match(r"[ -][A-Z]", after) or re.search(r"\S +[A-Z]\w* $", before)
    return not is_in_longer_name or (name.kind == "client" and name.key not in _OPENING_WORDS)
