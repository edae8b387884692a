"""The embedding model, which turns a text into a vector. Texts that mean much the same get vectors that are close.

One model is installed for all of a user's vaults. It runs inside the process, and uses no network. The libraries of the
`semantic` extra are imported only when a model is installed.
"""

from __future__ import annotations

import json
import math
import os
import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fedmem.errors import FedmemError
from fedmem.index.folding import without_surrogates
from fedmem.paths import user_folder

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray
    from tokenizers import Encoding

    Vector = NDArray[numpy.float32]

NETWORK_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MANIFEST_FILE = "manifest.json"
INSTALL_COMMAND = "fedmem embeddings install"
EXTRA_REMEDY = 'Install fedmem with its `semantic` extra. In a clone of fedmem, run: pip install ".[semantic]"'

_MAX_TOKENS = 256
_MAX_PHRASE_TOKENS = 12
_ONLY_FATAL_ERRORS = 4  # This is one of onnxruntime's log levels.

# A model knows a language if its vocabulary has that language's words whole, and not in pieces.
_MIN_MULTILINGUAL_VOCABULARY = 100_000
_PLAIN_WORD = r"(?<![\w/.`-])[^\W\d_]{3,}(?![\w/`-]|\.\w)"  # This leaves out identifiers, paths and code.
_ENGLISH_WORDS = frozenset({"the", "and", "are", "with", "from", "that", "this", "what", "which", "how", "should"})
_MAX_SPLIT_SHARE = 0.45
_MAX_SPLIT_WORDS = 1  # Any English phrase may have one rare word, such as a product's name.
_MAX_NAMES = 3
_MIN_LETTERS_PER_PIECE = 1.7  # An unknown script is spelt out letter by letter.
_LANGUAGE_SAMPLE_CHARACTERS = 1000


class Manifest(NamedTuple):
    """What is recorded about a model when it is installed."""

    name: str
    checksum: int  # This covers the network and the tokenizer.
    first_token: bool  # The text's vector is its first token's. Otherwise it is the mean of its tokens'.
    baseline: float  # This is the cosine that the model gives to unrelated sentences.
    dimensions: int  # This is how many numbers a vector has.


class Model:
    """A loaded model. Several threads may use it at once."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, and is read when the library is imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting numpy's threads takes longer than a search.
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise FedmemError("search by meaning needs onnxruntime and tokenizers", EXTRA_REMEDY) from None
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _ONLY_FATAL_ERRORS
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC

        self.manifest = manifest
        try:
            network = (folder / NETWORK_FILE).read_bytes()
            vocabulary = (folder / TOKENIZER_FILE).read_bytes()
            if checksum(network, vocabulary) != manifest.checksum:
                raise ValueError("its files have changed")
            self._tokenizer = tokenizers.Tokenizer.from_buffer(vocabulary)
            self._session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # Neither library has a narrower base class for its errors.
            message = f"the embedding model {manifest.name} cannot be loaded: {error}"
            raise FedmemError(message, f"Run `{INSTALL_COMMAND}` again.") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._input_names = [item.name for item in self._session.get_inputs()]

    def embed(self, text: str) -> Vector:
        """Return a text's vector, which has length 1."""
        _, token_vectors = self._run(text)
        return self._pool(token_vectors)

    def embed_with_words(self, text: str, words: Sequence[str]) -> Vector:
        """Return a matrix whose first row is a text's vector. A row follows for each word, as it is meant in the text.

        A word gets the whole text's vector if it is not found, or if the model gives meaning only to its first token.
        """
        import numpy

        tokens, token_vectors = self._run(text)
        rows = [self._pool(token_vectors)]
        for word in words:
            numbers = _tokens_of(word, text, tokens)
            if numbers and not self.manifest.first_token:
                rows.append(self._pool(token_vectors[numbers]))
            else:
                rows.append(rows[0])
        return numpy.array(rows)

    def embed_with_phrases(self, text: str) -> Vector:
        """Return a matrix whose first row is a text's vector. A row follows for each phrase, or run of a few words."""
        import numpy

        tokens, token_vectors = self._run(text)
        whole = self._pool(token_vectors)
        word_vectors = token_vectors[numpy.logical_not(tokens.special_tokens_mask)]
        if self.manifest.first_token or not len(word_vectors):
            return numpy.array([whole, whole])
        phrases = numpy.array_split(word_vectors, math.ceil(len(word_vectors) / _MAX_PHRASE_TOKENS))
        return numpy.array([whole, *map(self._pool, phrases)])

    def _run(self, text: str) -> tuple[Encoding, Vector]:
        """Return a text's tokens, and a matrix with the vector of each.

        Texts are not batched. A quantised model scales a batch as a whole, so one note would change another's vector.
        """
        import numpy

        tokens = self._tokenizer.encode(without_surrogates(text))
        rows = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {name: numpy.array([rows[name]], dtype=numpy.int64) for name in self._input_names}
        return tokens, self._session.run(None, inputs)[0][0]

    def _pool(self, token_vectors: Vector) -> Vector:
        """Join the vectors of some tokens into one of length 1."""
        import numpy

        if self.manifest.first_token:
            vector: Vector = token_vectors[0]
        else:
            vector = token_vectors.mean(axis=0)
        return (vector / numpy.linalg.norm(vector)).astype(numpy.float32)

    def similarity(self, cosine: float) -> float:
        """Put a cosine on a scale that is alike for all models: 0 for unrelated texts, and 1 for the same text."""
        return (cosine - self.manifest.baseline) / (1 - self.manifest.baseline)

    def knows_language(self, text: str) -> bool:
        """Return whether the model can read a text. In a language that it does not know, all texts look alike to it."""
        if self._tokenizer.get_vocab_size(with_added_tokens=False) >= _MIN_MULTILINGUAL_VOCABULARY:
            return True
        sample = text[:_LANGUAGE_SAMPLE_CHARACTERS]
        words = re.findall(_PLAIN_WORD, sample)
        if not words:
            return sample.isascii()
        # A name says nothing about the language around it.
        uncapitalised = [word for word in words if not word[0].isupper()] or words
        if self._is_unknown_script(uncapitalised):
            return False
        if not _ENGLISH_WORDS.isdisjoint(map(str.lower, words)):  # Technical English has many words that are split.
            return True
        split_words = sum(1 for word in words if self._count_pieces(word) > 1)
        if split_words <= _MAX_SPLIT_WORDS or split_words / len(words) <= _MAX_SPLIT_SHARE:
            return True
        return self._is_english_with_names(uncapitalised) and not _has_foreign_function_word(sample)

    def _is_unknown_script(self, words: Sequence[str]) -> bool:
        letters = "".join(words)
        if letters.isascii():
            return False
        pieces = sum(map(self._count_pieces, words))
        return len(letters) / max(pieces, 1) < _MIN_LETTERS_PER_PIECE

    def _is_english_with_names(self, words: Sequence[str]) -> bool:
        """People also type names in lower case, so a few unknown words may stand beside a known one."""
        unknown = 0
        for word in words:
            singular = word.lower().removesuffix("s")  # The vocabulary has `dessert`, but not `desserts`.
            if self._count_pieces(word) > 1 and self._count_pieces(singular) > 1:
                unknown += 1
        has_known_word = unknown < len(words)
        return unknown <= (_MAX_NAMES if has_known_word else _MAX_SPLIT_WORDS)

    def _count_pieces(self, word: str) -> int:
        return len(self._tokenizer.encode(word, add_special_tokens=False))


def _has_foreign_function_word(text: str) -> bool:
    """Return whether a text has, in lower case, a function word that another language has and English lacks."""
    return not _foreign_function_words().isdisjoint(re.findall(r"[^\W\d_]{2,}", text))


@cache
def _foreign_function_words() -> frozenset[str]:
    import stopwordsiso  # It reads 57 lists, which most texts do not need.

    return frozenset(stopwordsiso.stopwords(stopwordsiso.langs()) - stopwordsiso.stopwords("en"))


def _tokens_of(word: str, text: str, tokens: Encoding) -> list[int]:
    """Return the numbers of the tokens that spell a word where it first stands in a text."""
    match = re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text)
    if match is None:
        return []
    numbers = {tokens.char_to_token(offset) for offset in range(match.start(), match.end())}
    return sorted(number for number in numbers if number is not None)


def model_folder() -> Path:
    return Path(user_folder("XDG_DATA_HOME", "~/.local/share"), "embeddings")


def checksum(network: bytes, vocabulary: bytes) -> int:
    return zlib.crc32(vocabulary, zlib.crc32(network))


def is_installed() -> bool:
    """Return whether a person has asked for search by meaning, whether or not the model works."""
    return model_folder().is_dir()


def load_model() -> Model:
    """Return the installed model. Raise FedmemError if it is missing or damaged."""
    folder = model_folder()
    try:
        manifest = Manifest(**json.loads((folder / MANIFEST_FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise FedmemError("the embedding model is missing or damaged", f"Run `{INSTALL_COMMAND}`.") from None
    return _cached_model(folder, manifest)


def usable_model() -> Model | None:
    """Return the installed model, or None if recall must do with words alone. `fedmem status` gives the reason."""
    if not is_installed():
        return None
    try:
        return load_model()
    except FedmemError:
        return None


@lru_cache(maxsize=1)
def _cached_model(folder: Path, manifest: Manifest) -> Model:
    return Model(folder, manifest)
