"""CSV files that go through a spreadsheet and come back, with their text still text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from assignments.sources import CourseworkError

FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Replace `path` in one step. Text that could be taken for a formula gets an apostrophe."""
    draft = path.with_suffix(".part")
    with draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_NONNUMERIC)
        writer.writeheader()
        writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)
    draft.replace(path)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """Read a table saved with commas or semicolons. Headings are put in lower case."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CourseworkError(f"{path} is not UTF-8: save it as 'CSV UTF-8'.") from None
    delimiter = max(",;", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter)
    columns = [heading.strip().lower() for heading in next(reader, [])]
    if missing := [name for name in required if name not in columns]:
        raise CourseworkError(f"{path} has no column headed {missing[0]!r}.")
    rows = ([re.sub(f"^'(?={FORMULA})", "", value).strip() for value in row] for row in reader)
    blank = dict.fromkeys(columns, "")
    return [blank | dict(zip(columns, row, strict=False)) for row in rows if any(row)]
