"""Labels that say yes or no, and which of two classes is the positive one."""

import re

import numpy as np

from runner._io.cells.text import fold, label_key

_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
_AFFIRMATIVE = {"yes", "y", "true", "t", "positive", "pos", "+", "malignant", "是", "ja", "oui"}
_NEGATING_WORD = re.compile(
    r"\b(no|not|non|none|never|without|negative|neg|false|nicht|keine?|nein|ohne|sans|pas)\b"
    r"|n['’]t\b|^[不非未无無没否]"
)
_NEGATING_PREFIXES = ("not", "non", "no", "un", "in", "im", "il", "ir", "dis")


def truth_of(label: str) -> bool | None:
    """Return the truth value that a label such as yes stands for, if any."""
    return _TRUTHS.get(label_key(label).casefold())


def stated_truth(text: str) -> float:
    """1 for the word true, 0 for false, and otherwise NaN."""
    return {"true": 1.0, "false": 0.0}.get(text.casefold(), np.nan)


def plain_positive(classes: tuple[str, ...], counts: np.ndarray) -> int:
    """The class that says yes; else the larger number; else the rarer class."""
    affirmative = [label_key(label).casefold() in _AFFIRMATIVE for label in classes]
    if sum(affirmative) == 1:
        return affirmative.index(True)
    if all(re.fullmatch(r"[-+]?[\d.]+", label) for label in classes):
        return 1
    return int(counts[1] <= counts[0])


def negates(label: str, other: str) -> bool:
    """Whether `label` is a negation and `other` is not, as with not fraud, NoShow or unpaid."""
    words, other_words = _words(label), _words(other)
    if _NEGATING_WORD.search(other_words):
        return False
    joined, stem = words.replace(" ", ""), other_words.replace(" ", "").removeprefix("is")
    prefixed = {prefix + end for prefix in _NEGATING_PREFIXES for end in (stem, "is" + stem)}
    return bool(_NEGATING_WORD.search(words)) or joined in prefixed


def _words(label: str) -> str:
    return fold(re.sub(r"[-_.]|(?<=[a-z])(?=[A-Z])", " ", label))
