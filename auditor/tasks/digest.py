"""The digest's construction, version 1. Users store digests for years, so nothing here may change.

docs/digest.md is the specification.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from operator import attrgetter
from typing import Any, NamedTuple

from auditor.core.files.values import Tagged
from auditor.core.model.task import ADDED, NEARBY, REFERRED, Bar, Part

HEADER = b"prereg-auditor bar 1\n"
REACHES = "also reaches"  # the key of a bar's added parts


class Reference(NamedTuple):
    """Stands where a task names something outside itself. Only `kind` and `digest` are digested."""

    kind: str  # "data", "bytes", "python", "folder" or "files"
    digest: str
    name: str = ""  # as the task gives it
    parts: tuple[Part, ...] = ()
    inline: Any = None  # data that the task holds itself


_NO_FILES = Reference("files", "")
_name = attrgetter("name")


class Unordered(NamedTuple):
    """A list whose order does not count. Nor do `labels`, which name the items in messages."""

    items: list[Any]
    labels: list[str | None]


class Encoded(bytes):
    """Stands for the value that it is the encoding of."""


def bar_of(content: Mapping[str, Any], written: Mapping[str, Any], parts: tuple[Part, ...] = ()) -> Bar:
    """Added parts go under a key of their own, so that the rest still gives the digest of the first release."""
    digest = sha256(HEADER + encode(content)).hexdigest()
    inside, added, nearby = _by_standing(SameParts(parts))
    if not added.parts:
        return Bar(digest, written, inside, content, nearby=nearby)
    content = {**content, REACHES: [content[REACHES], added] if REACHES in content else added}
    return Bar(sha256(HEADER + encode(content)).hexdigest(), written, inside, content, (digest,), nearby)


class SameParts:
    """Parts as a key. The tasks that share a folder or a scorer have the very same ones."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts

    def __hash__(self) -> int:
        return id(self.parts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SameParts) and self.parts is other.parts


@lru_cache(16)
def _by_standing(same: SameParts) -> tuple[tuple[Part, ...], Reference, tuple[Part, ...]]:
    """The parts inside the bar, the added ones among them, and those nearby. A file counts once."""
    referred = _referred(same)
    if len(referred) == len(same.parts):
        return same.parts, _NO_FILES, ()
    others, known = [part for part in same.parts if part.standing != REFERRED], set(map(_name, referred))
    added = {part.name: part for part in others if part.standing == ADDED and part.name not in known}
    known.update(added)
    nearby = tuple({part.name: part for part in others if part.standing == NEARBY and part.name not in known}.values())
    if not added:
        return referred, _NO_FILES, nearby
    digest = digest_of(sorted([part.role, part.digest] for part in added.values()))
    return (*referred, *added.values()), Reference("files", digest, "", (*added.values(),)), nearby


@lru_cache(4)
def _referred(same: SameParts) -> tuple[Part, ...]:
    referred = tuple([part for part in same.parts if part.standing == REFERRED])
    return same.parts if len(referred) == len(same.parts) else referred


def reference_to(kind: str, digest: str, name: str, parts: Sequence[Part]) -> Reference:
    return Reference(kind, digest, name, _referred(SameParts(tuple(parts))))


def corrected(bar: Bar, released: Mapping[str, Any]) -> Bar:
    """`released` is the content that an earlier release digested for the same files. Users have stored its digest."""
    former = bar_of(released, {}).digest
    return bar if former == bar.digest else replace(bar, former=(*bar.former, former))


def nearby_digest(bar: Bar) -> str | None:
    return digest_of_texts(tuple([part.digest for part in bar.nearby])) if bar.nearby else None


@lru_cache(64)  # for lists that many tasks have
def digest_of_texts(texts: tuple[str, ...]) -> str:
    return digest_of(list(texts))


def digest_of(value: Any) -> str:
    return sha256(encode(value)).hexdigest()


def encode(value: Any) -> bytes:
    """Bytes that are equal just for values that are equal, and of one type."""
    return _ENCODERS[type(value)](value)


def _string(value: str) -> bytes:
    data = value.encode("utf-8", "surrogatepass")
    return b"s%d:%b" % (len(data), data)


_key = lru_cache(1024)(_string)


def _integer(value: int) -> bytes:
    return b"i%x;" % value  # hexadecimal, since Python limits the digits of a decimal


def _float(value: float) -> bytes:
    if value.is_integer():
        return _integer(int(value))
    return b"d7ff8000000000000" if value != value else b"d" + struct.pack(">d", value).hex().encode()


def _list(value: list[Any]) -> bytes:
    return b"[%b]" % b"".join([_ENCODERS[type(item)](item) for item in value])


def _map(value: dict[str, Any]) -> bytes:
    return b"{%b}" % b"".join([_key(key) + _ENCODERS[type(item := value[key])](item) for key in sorted(value)])


_ENCODERS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"n",
    bool: lambda value: b"t" if value else b"f",
    int: _integer,
    float: _float,
    str: _string,
    list: _list,
    dict: _map,
    Encoded: bytes,
    Unordered: lambda value: b"[%b]" % b"".join(sorted(map(encode, value.items))),
    Tagged: lambda value: b"!" + _string(value.tag) + encode(value.value),
    Reference: lambda value: f"@{value.kind}:{value.digest}".encode(),
}
