"""CSV, TSV and their kin: finding the header, and splitting the rest into cells.

A line end belongs to a quoted cell only where the count of quotes since the header is odd, as in RFC 4180. So
every line end with an even count ends a record, which is what lets a part of a table be read on its own.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from auditor.core import limits
from auditor.core.errors import ProblemKind
from auditor.core.model.settings import ReadOptions
from auditor.results.cells import from_utf_8
from auditor.results.classify import refuse_runs_above
from auditor.results.collector import CHUNK, Unreadable
from auditor.results.grid import Batch, batched
from auditor.results.headers import Header, recognise
from auditor.results.verdicts import is_known_word

DELIMITERS = ",\t;|"
HEADER_LINES = 60  # how far down a header is looked for
HEADER_BYTES = 1 << 16
_MOST_CELLS = 1 << 16  # more than a header can name
_BLOCK_BYTES = 1 << 18
_RETRIES = 20  # after so many unclosed quotes the lines that one swallows are not read again, to keep the time linear
_DATE = re.compile(r"\d{1,4}[/.-]\d\d?[/.-]\d{1,4}(?:[ T][\d:.+Z-]+)?")

csv.field_size_limit(limits.FILE_BYTES)  # a cell may hold a whole transcript


class Layout(NamedTuple):
    header: Header
    delimiter: str
    body: int  # the offset of the first byte below the header

    @property
    def kind(self) -> str:
        return "tsv" if self.delimiter == "\t" else "csv"

    def batches(self, data: bytes, start: int | None = None, end: int | None = None) -> Iterator[Batch | Unreadable]:
        """The rows between two offsets at which records begin; by default all."""
        start = self.body if start is None else start
        cursor = _Cursor(data, start, len(data) if end is None else end, self.delimiter, self.header)
        while cursor.at < cursor.end:
            stop = block_end(data, cursor.at, cursor.end)
            text = from_utf_8(data[cursor.at : stop])
            if text.isspace():
                cursor.skip(stop, text.count("\n"))
            elif columns := _split_evenly(text, self.delimiter, len(self.header.names)):
                yield Batch(self.header, range(cursor.line, cursor.line + len(columns[0])), columns)
                cursor.skip(stop, len(columns[0]))
            else:
                yield from batched(self.header, cursor.records(stop))


def block_end(data: bytes, start: int, end: int) -> int:
    """The end of a run of whole lines that is small enough to hold as cells."""
    size = _BLOCK_BYTES
    while True:
        stop = data.find(b"\n", start + size, end) + 1 or end
        if stop - start <= CHUNK * 8 or size <= CHUNK or data.count(b"\n", start, stop) <= 2 * CHUNK:
            return stop
        size //= 2


def top_rows(data: bytes, delimiter: str) -> Iterator[tuple[int, list[str], int]]:
    """The first rows, each with its line and the offset that follows it."""
    cursor = _Cursor(data, 0, min(len(data), HEADER_BYTES), delimiter)
    while cursor.at < cursor.end and cursor.line <= HEADER_LINES:
        cursor.odd = False  # a title may have a stray quote
        for row in cursor.records(cursor.at + 1):
            if not isinstance(row, Unreadable):
                yield *row, cursor.at


def all_rows(data: bytes, delimiter: str) -> Iterator[tuple[int, list[str]] | Unreadable]:
    return _Cursor(data, 0, len(data), delimiter).records(len(data))


def find_layout(data: bytes, reading: ReadOptions) -> Layout | None:
    """The first row that names all the required columns. Raises if it names one of them twice, or follows a run."""
    found: list[tuple[int, Layout]] = []
    for delimiter in DELIMITERS:
        if data.find(delimiter.encode(), 0, found[-1][1].body if found else HEADER_BYTES) < 0:
            continue
        for line, cells, body in top_rows(data, delimiter):
            if found and line >= found[-1][0]:
                break
            if len(cells) >= 2 and not (header := recognise(tuple(cells), reading.columns)).missing:
                found.append((line, Layout(header, delimiter, body)))
                break
    if not found:
        return None
    line, layout = found[-1]
    layout.header.check(line)
    if line > 1:
        above = takewhile(lambda row: row[0] < line, top_rows(data, layout.delimiter))
        refuse_runs_above(layout.header, (row[:2] for row in above), reading)
    return layout


def _split_evenly(text: str, delimiter: str, width: int) -> list[list[str]] | None:
    """The block's columns, if each of its lines is one record of the header's width."""
    if "\r" in text and "\r" in (text := text.replace("\r\n", "\n")):
        return None
    text = text if text.endswith("\n") else text + "\n"
    count = text.count("\n")
    if '"' not in text:
        # Each line end becomes a cell, so that one slice shows whether every row has the right width.
        cells = text.replace("\n", f"{delimiter}\n{delimiter}").split(delimiter, count * (width + 1))
        if len(cells) != count * (width + 1) + 1 or cells[-1] or cells[width :: width + 1].count("\n") != count:
            return None
        return [cells[at : -1 : width + 1] for at in range(width)]
    try:
        rows = list(csv.reader(text[:-1].split("\n"), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if len(rows) != count or set(map(len, rows)) != {width}:
        return None
    return list(map(list, zip(*rows, strict=True)))


class _Cursor:
    """Reads record by record, where a block is uneven or its cells span lines."""

    def __init__(self, data: bytes, at: int, end: int, delimiter: str, header: Header | None = None) -> None:
        self.data, self.at, self.end, self.delimiter, self.header = data, at, end, delimiter, header
        self.line = data.count(b"\n", 0, at) + 1
        self.odd = False
        self._retries = 0

    def skip(self, stop: int, lines: int) -> None:
        self.odd ^= odd_quotes(self.data, self.at, stop)
        self.at, self.line = stop, self.line + lines

    def records(self, stop: int) -> Iterator[tuple[int, list[str]] | Unreadable]:
        while self.at < stop:
            line, text = self.line, self._next_line()
            if '"' not in text:
                parts = filter(None, text.rstrip("\r\n").split("\r"))
                yield from ((line, part.split(self.delimiter, _MOST_CELLS)) for part in parts)
                continue
            resume = self.at, self.line, self.odd
            rows = self._quoted(text)
            if rows is not None and not self._swallows_a_row(resume[0]):
                yield from ((line, cells) for cells in rows if cells)
                continue
            cause = "A quoted cell starts on this line and is not closed properly."
            cure = 'Close the quote, and write a quote inside a cell as "".'
            yield Unreadable(cause, cure, line, kind=ProblemKind.OPEN_QUOTE)
            if self._retries < _RETRIES:
                self._retries += 1
                self.at, self.line, self.odd = resume

    def _swallows_a_row(self, start: int) -> bool:
        """Two stray quotes can look like one cell. Then a line inside it has the header's width, and a date.

        In a table with no times, a verdict stands for the date.
        """
        if self.header is None or start == self.at:
            return False
        rows = (line.split(self.delimiter) for line in from_utf_8(self.data[start : self.at]).splitlines())
        whole, at = (cells for cells in rows if self.header and len(cells) == len(self.header.names)), self.header.at
        if "started_at" in at:
            return any(_DATE.fullmatch(cells[at["started_at"]].strip()) for cells in whole)
        return any(is_known_word(cells[at["verdict"]]) for cells in whole)

    def _next_line(self) -> str:
        start, stop = self.at, self.data.find(b"\n", self.at, self.end) + 1 or self.end
        self.skip(stop, 1)
        return from_utf_8(self.data[start:stop])

    def _quoted(self, text: str) -> list[list[str]] | None:
        """A line on its own is read leniently. One that runs on must be exact, or it might swallow other rows."""
        parts = _pieces(text)
        *rows, last = csv.reader([*parts, "\0"], delimiter=self.delimiter, skipinitialspace=True)
        if last == ["\0"]:
            return rows
        try:
            reader = csv.reader(self._run_on(parts), delimiter=self.delimiter, skipinitialspace=True, strict=True)
            rows = [next(reader)]
            while parts:
                rows.append(next(reader))
        except (csv.Error, StopIteration):
            return None
        return rows

    def _run_on(self, parts: list[str]) -> Iterator[str]:
        while parts:
            yield parts.pop(0)
            if not parts and self.odd and self.at < self.end:
                parts += _pieces(self._next_line())


def _pieces(line: str) -> list[str]:
    """A line, split where a lone CR ends a record, with every line end spelled LF."""
    return [part + "\n" for part in line.rstrip("\r\n").split("\r")]


def odd_quotes(data: bytes, start: int, end: int) -> bool:
    return data.find(b'"', start, end) >= 0 and data.count(b'"', start, end) % 2 == 1
