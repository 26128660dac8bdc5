"""A text as counts of its words and pairs of words, in any script.

Each is known only by a hash, so nothing is learned here and no word is ever stored.
"""

import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

BUCKETS = 1 << 22
_MOST_WORDS = 300  # of one text
_STEM = 4  # letters; 'charging' and 'charger' share a token
# Chinese, Japanese and Thai have no spaces. Each character is a word, so a pair is a bigram.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_PUNCTUATION = r"\s!-/:-@\[-`{-~\xa0-\xbf\u2000-\u206f\u3000-\u303f\uff00-\uff0f\uff1a-\uff20"
_WORD = re.compile(rf"[{_UNSPACED}!?$£€]|[^{_PUNCTUATION}{_UNSPACED}]+")
_LETTERS = re.compile(rf"[{_UNSPACED}]|[^\W\d_]{{2,}}")


def reads_as_words(texts: Sequence[str]) -> bool:
    """Whether most of these are phrases or names, and not codes such as 7590-VHVEG."""
    sample = texts[:: 1 + len(texts) // 200]
    phrases = sum(
        len(_LETTERS.findall(text)) > 1 and (" " in text or not text.isascii()) for text in sample
    )
    return 2 * phrases > len(sample)


def count_tokens(texts: Sequence[str]) -> Any:
    """A sparse (texts, BUCKETS) matrix of 1 + log(count): words, stems, pairs and whole texts."""
    from scipy import sparse

    by_text = [_WORD.findall(text.casefold())[:_MOST_WORDS] for text in texts]
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(words) for words in by_text])
    codes, vocabulary = pd.factorize(np.fromiter(chain.from_iterable(by_text), object, len(rows)))
    words = _hashes(vocabulary)[codes]
    stems = _hashes([_stem(word) for word in vocabulary])[codes]
    has_stem, is_pair = stems != words, rows[1:] == rows[:-1]
    pairs = (words[:-1] * 1_000_003 + words[1:] * 7_919 + 1)[is_pair]
    wholes = _hashes([f" {text.casefold()}" for text in texts])
    tokens = np.concatenate([words, stems[has_stem], pairs, wholes]) % BUCKETS
    places = np.concatenate([rows, rows[has_stem], rows[1:][is_pair], np.arange(len(texts))])
    ones = np.ones(len(tokens), np.float32)
    counts = sparse.csr_matrix((ones, (places, tokens)), shape=(len(texts), BUCKETS))
    counts.data = 1 + np.log(counts.data)
    return counts


def _stem(word: str) -> str:
    """The start of a long word, or the length of a number."""
    if word.isdecimal():
        return f"#{len(word)}"
    return f"{word[:_STEM]}-" if len(word) > _STEM + 1 else word


def _hashes(texts: Iterable[str]) -> np.ndarray:
    return np.array([zlib.crc32(text.encode("utf-8", "replace")) for text in texts], np.int64)
