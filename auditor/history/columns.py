"""Rows stored column by column, which reads and writes them without a line of Python for each."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, islice, repeat
from typing import Any, TypeVar

T = TypeVar("T", bound=tuple[Any, ...])


def pack(tables: Mapping[str, Iterable[Sequence[Any]]], rest: Any) -> bytes:
    """A cell is a whole number, text, None or a flat tuple of those. `rest` is any JSON."""
    heads: dict[str, list[tuple[int, list[Any] | None]]] = {name: [] for name in tables}
    numbers = array("q")
    for name, columns in tables.items():
        for column in columns:
            try:
                values, codes = None, array("q", column)
            except TypeError:
                values = list(dict.fromkeys(column))
                codes = array("q", map(numbered(values).__getitem__, column))
            heads[name].append((len(column), values))
            numbers += codes
    return json.dumps([heads, rest], default=sorted, separators=(",", ":")).encode() + b"\n" + numbers.tobytes()


def unpack(data: bytes) -> tuple[dict[str, list[list[Any]]], Any]:
    end = data.index(b"\n")
    (heads, rest), numbers, at = json.loads(data[:end]), memoryview(data)[end + 1 :].cast("q"), 0
    tables: dict[str, list[list[Any]]] = {name: [] for name in heads}
    for name, columns in heads.items():
        for size, values in columns:
            codes, at = numbers[at : at + size].tolist(), at + size
            if values and type(values[0]) is list:
                values = list(map(tuple, values))
            is_plain = values is None or len(values) == size
            tables[name].append(values or codes if is_plain else list(map(values.__getitem__, codes)))
    return tables, rest


def numbered(items: Iterable[Any]) -> dict[Any, int]:
    return dict(zip(items, count()))


def columns_of(rows: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return list(zip(*rows, strict=True))


def rows_of(kind: type[T], columns: Iterable[Iterable[Any]]) -> list[T]:
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def grouped(keys: Sequence[str], sizes: Sequence[int], rows: Iterator[Any]) -> dict[str, list[Any]]:
    return dict(zip(keys, map(list, map(islice, repeat(rows), sizes)), strict=True))
