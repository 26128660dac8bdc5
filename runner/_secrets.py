"""Keeping passwords and values from the environment out of everything that is stored.

A list of secret names would miss one. So an address keeps only what is known to be safe: its
scheme, host, port and path, a few options, and references to the environment.
"""

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus, unquote, unquote_plus

HIDDEN = "***"
_SHORTEST_SECRET = 4  # replacing anything shorter would garble ordinary words and numbers

_REFERENCE = r"\$\{(?:oc\.env:)?[\w.]+\}"
_SCHEME = re.compile(r"[^@?;]*?[\w}]://")
_LOCAL = re.compile(r"(sqlite(\+\w+)?:///|file:(///|/(?!/))|[a-z]:[/\\]|[/\\~.])[^?]*", re.I)
_SERVICE = re.compile(r"databricks[\w-]*://[\w.:-]+|arn:[\w:/.-]+|\$\{oc\.env:\w+,[\w./-]*\}")
_NAME = rf"(?:{_REFERENCE}|[\w.,%~+\[\]-]|(?<=[\da-f:\[]):(?=[\da-f:]*\]))*"
_PLACE = re.compile(rf"{_NAME}(?::(?:\d+|{_REFERENCE})(?![^/?;#'\"}}]))?(?:/{_NAME})*")
_SAFE_LOGIN = re.compile(rf"(?:{_REFERENCE}:|[\w.-]*:)?{_REFERENCE}")
_SAFE_OPTION = re.compile(
    r"(?i:charset|driver|encrypt|mode|sslmode|(?:connect_)?timeout|uri|check_same_thread)"
    rf"=[\w+. -]*|[\w.-]+={_REFERENCE}"
)
_IN_TEXT = re.compile(r"""\w[\w+]{0,40}://\S*[^\s.,:;'")\]]""")
_ADDRESS_KEY = re.compile(r"(uri|url|address)$", re.I)


def safe_address(address: str) -> str:
    """The address with *** for each part that is not known to be safe."""
    return "".join(HIDDEN if is_secret else text for text, is_secret in _parts(address))


def safe_argument(argument: str) -> str:
    """A KEY=VALUE argument, with its value made safe if that is an address."""
    key, equals, value = argument.partition("=")
    if "://" in key or not equals:
        return safe_address(argument) if "://" in argument else argument
    if "://" not in value and not _ADDRESS_KEY.search(key):
        return argument
    mark = value[0] if value[:1] in ("'", '"') and value.endswith(value[0]) else ""
    return f"{key}={mark}{safe_address(value.removeprefix(mark).removesuffix(mark))}{mark}"


def hide_passwords(text: str) -> str:
    """The text with each address made safe. Here a space ends an address: see `scrub`."""
    return _IN_TEXT.sub(lambda found: safe_address(found[0]), text)


def passwords_in(address: str) -> dict[str, str]:
    """The secrets of an address, as `scrub` takes them, in each form that a library may cite."""
    hidden = [text for text, is_secret in _parts(address) if is_secret]
    pieces = set(hidden)
    for text in (form for part in hidden for form in (part, unquote(part), unquote_plus(part))):
        password = text.partition(":")[2]
        pieces |= {password, *re.split("[/?#@]", password), *re.findall("=([^&;]*)", text)}
    forms = {form for piece in pieces for form in (piece, quote(piece), quote_plus(piece))}
    return dict.fromkeys(forms, HIDDEN) | ({address: safe_address(address)} if hidden else {})


def scrub(text: str, secrets: Mapping[str, str]) -> str:
    """Put each secret's stand-in in its place, in a message that a library may have worded."""
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, secrets[secret])
    return hide_passwords(text)


def _parts(address: str) -> list[tuple[str, bool]]:
    """The address in pieces, each with whether it may be a secret."""
    if known := _SERVICE.fullmatch(address) or _LOCAL.match(address):
        return [(known[0], False), *_options(address[known.end() :])]
    scheme = found[0] if (found := _SCHEME.match(address)) else ""
    login, at, rest = address.removeprefix(scheme).rpartition("@")
    if re.search("[?;#].*=", login, re.S):  # the @ may end a password, or lie within an option
        return [(scheme, False), (login + at + rest, True)]
    place = found[0] if (found := _PLACE.match(rest)) else ""
    hides_login = bool(login) and not _SAFE_LOGIN.fullmatch(login)
    return [
        (scheme, False),
        (login, hides_login),
        (at + place, False),
        *_options(rest[len(place) :]),
    ]


def _options(text: str) -> list[tuple[str, bool]]:
    """What follows the path. One option that is not known hides all, since it may hold an &."""
    mark, options = text[:1], text[1:]
    if not text.strip("'\"}") or (
        mark == "?" and all(map(_SAFE_OPTION.fullmatch, options.split("&")))
    ):
        return [(text, False)]
    return [(mark, False), (options, True)] if mark in "?;#:= " else [(text, True)]
