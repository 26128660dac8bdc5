"""Keeping passwords and values from the environment out of everything that is stored."""

import re
from collections.abc import Mapping

HIDDEN = "***"
_CREDENTIALS = re.compile(r"(?<=://)(?!/)([^\s:/@]*:)?(\S*)(?=@)")
_QUERY_SECRET = re.compile(r"([?&;]\w*(?:password|pwd|token|secret|key)=)([^\s&;]+)", re.I)
_SHORTEST_SECRET = 4  # replacing anything shorter would garble ordinary words and numbers


def hide_passwords(text: str) -> str:
    """Hide the password or token of each address in the text."""
    return _QUERY_SECRET.sub(_hidden, _CREDENTIALS.sub(_hidden, text))


def _hidden(found: re.Match[str]) -> str:
    is_reference = re.fullmatch(r"\$\{oc\.env:\w+\}", found[2])
    return found[0] if is_reference else (found[1] or "") + HIDDEN


def passwords_in(address: str) -> dict[str, str]:
    """The secrets of an address, as `scrub` takes them."""
    found = [*_CREDENTIALS.finditer(address), *_QUERY_SECRET.finditer(address)]
    return {match[2]: HIDDEN for match in found}


def scrub(text: str, secrets: Mapping[str, str]) -> str:
    """Put each secret's stand-in in its place, in a message that a library may have worded."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, secrets[secret])
    return hide_passwords(text)
