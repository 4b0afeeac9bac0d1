"""This module finds values under a secret's heading, in CSV, a drawn table or an SQL insert."""

import re

from moorline.text.secrets import lines, values
from moorline.text.secrets.cues import Name, Says
from moorline.text.secrets.values import JUDGED_BYTES, Secret

_MOST_ROWS = 200
_LONGEST_HEADING = 400
_SEPARATORS = (b"|", "│".encode(), b"\t", b",", b";", b"  ")
_HEADING = re.compile(rb"""\s*["*`]{0,2}(?:[\w#][\w ./()-]{0,40})?["*`]{0,2}\s*""")
_OF_A_KEY = re.compile(rb"(?i)(?:secret|access|api|private|licen[cs]e) $")
_OF_CODE = re.compile(rb"[:={}\[<>']")  # the quick way to pass over most lines
_RULE = re.compile(rb"[-+=:| \x80-\xff]*")
_ENDS_A_HEADING = re.compile(rb"""["*`]{0,2}(?: ?[|,;\t\r\n\xe2]|  )""")
_COLUMNS_END = re.compile(rb"""([\w\s,"`]{0,300})\)\s{0,9}values\s{0,9}(?=\()""", re.IGNORECASE)
_SQL_ROW = re.compile(rb"[\s,]{0,40}\(((?:'[^'\n]{0,200}'|\(\)|[^'()]){1,600}+)\)")
_SQL_VALUE = re.compile(rb"'([^']*)'|[^,\s][^,]*")


def under(raw: bytes, name: Name) -> list[Secret]:
    if not _ENDS_A_HEADING.match(raw, name.end):
        return []
    if name.says is Says.PERHAPS and not _OF_A_KEY.search(raw[max(name.start - 9, 0) : name.start]):
        return []
    start = lines.start_of(raw, name.start, _LONGEST_HEADING)
    end = raw.find(b"\n", name.end, name.end + _LONGEST_HEADING)
    if start is None or end < 0:
        return []
    heading = raw[start:end].rstrip()
    if _OF_CODE.search(heading):
        return []
    for separator in _SEPARATORS:
        if separator not in heading.strip():
            continue
        cells = _cells(heading, separator)
        titles = [cell for _, cell in cells]
        if sum(map(bool, titles)) > 1 and all(map(_HEADING.fullmatch, titles)):
            column = sum(start + offset <= name.start for offset, _ in cells) - 1
            return _in_rows(raw, name, separator, column, len(cells))
    return []


def _cells(line: bytes, separator: bytes) -> list[tuple[int, bytes]]:
    """Returns each cell with its offset. A separator between double quotes is text."""
    if separator == b"  ":
        return [(cell.start(), cell[0]) for cell in re.finditer(rb"\S+(?: \S+)*", line)]
    cell = re.compile(rb'( *+"[^"]*+" *+|.*?)(%b|$)' % re.escape(separator), re.DOTALL)
    cells = []
    for found in cell.finditer(line):
        cells.append((found.start(), found[1]))
        if not found[2]:
            break
    return cells


def _in_rows(raw: bytes, name: Name, separator: bytes, column: int, width: int) -> list[Secret]:
    found = []
    for start, line in lines.below(raw, name.end, _MOST_ROWS):
        if line and _RULE.fullmatch(line):
            continue
        cells = _cells(line, separator)
        if len(cells) != width:
            break
        offset, cell = cells[column]
        value = cell.strip(b" \"'`")
        if _is_secret(value, name.says):
            start += offset + cell.index(value)
            found.append(Secret(start, start + len(value), name.kind))
        elif name.text in cell:
            break  # another heading, which has its own turn
    return found


def inserted(raw: bytes, name: Name) -> list[Secret]:
    """Finds secrets as in INSERT INTO users (name, password) VALUES ('ann', '§')."""
    columns = _COLUMNS_END.match(raw, name.end)
    if not columns or name.says is Says.PERHAPS:
        return []
    from_last = columns[1].count(b",") + 1
    found, position = [], columns.end()
    while row := _SQL_ROW.match(raw, position):
        position = row.end()
        cells = list(_SQL_VALUE.finditer(raw, *row.span(1)))
        if len(cells) >= from_last and _is_secret(cells[-from_last][1] or b"", name.says):
            found.append(Secret(*cells[-from_last].span(1), name.kind))
    return found


def _is_secret(value: bytes, says: Says) -> bool:
    value = value[:JUDGED_BYTES]
    if says is Says.PASSWORD:
        return values.could_be_password(value) and not values.is_expression(value)
    return values.could_be_key(value)
