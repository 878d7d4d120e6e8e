"""The sheet on which a person marks the written answers. Their entries survive every run."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from assignments.marking import Result
from assignments.sources import CourseworkError, Part
from assignments.spreadsheet import read_rows, write_rows
from assignments.work import written_answers

COLUMNS = [
    *("student", "assignment", "question", "answer", "figures"),
    *("out_of", "mark", "comment", "note", "file", "key"),
]
MAX_CHARACTERS = 20_000  # a spreadsheet's cell holds about 32,000
SUPERSEDED = "Not counted: this answer has changed, or is no longer in the submissions."

Sheet = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Answer:
    """A written answer. Its `mark` is None until someone has given one."""

    part: Part
    text: str
    key: str
    mark: float | None
    comment: str


def read_sheet(path: Path) -> Sheet:
    """Return the sheet's rows by their keys, and refuse a mark that is impossible."""
    if not path.exists():
        return {}
    sheet: Sheet = {}
    for line, row in enumerate(read_rows(path, ["key", "out_of", "mark", "comment"]), 2):
        if not row["key"] or row["key"] in sheet:
            raise CourseworkError(f"{path}, row {line}: the key is blank or repeated.")
        if row["mark"] and not 0 <= _number(row["mark"]) <= _number(row["out_of"]):
            raise CourseworkError(
                f"{path}, row {line}: the mark must be a number from 0 to {row['out_of']}, "
                f"not {row['mark']!r}."
            )
        sheet[row["key"]] = row
    return sheet


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return float("nan")


def answers(result: Result, sheet: Sheet) -> list[Answer]:
    """Return a submission's answers with their marks. A blank answer has 0."""
    submission, found = result.submission, []
    texts = written_answers(submission.slots)
    for part in (p for p in submission.assignment.parts if p.kind == "written"):
        text = texts.get(part.name, "")
        # Spreadsheets rewrite IDs such as 007, so rows are matched by a key that they leave alone.
        facts = submission.label.casefold(), submission.assignment.name, part.name, text.split()
        key = "k" + hashlib.sha256(ascii(facts).encode()).hexdigest()[:12]
        row = sheet.get(key, {})
        mark = _number(row["mark"]) if row.get("mark") else None if text else 0.0
        found.append(Answer(part, text, key, mark, row.get("comment", "")))
    return found


def write_sheet(path: Path, results: list[Result], sheet: Sheet) -> None:
    """Write a row for each answer, question by question, and keep whatever the marker typed."""
    entries = [(r, a) for r in results for a in answers(r, sheet) if a.text]
    entries.sort(key=lambda entry: (entry[0].submission.assignment.name, entry[1].part.title))
    authors = defaultdict(list)
    for result, answer in entries:
        authors[tuple(answer.text.split())].append(result.submission.student)
    rows: dict[str, dict[str, object]] = {}
    for result, answer in entries:
        student = result.submission.student
        twins = [name for name in authors[tuple(answer.text.split())] if name != student]
        notes = [f"Word for word the answer of {', '.join(twins[:5])}."] if twins else []
        if len(answer.text) > MAX_CHARACTERS:
            notes.append("Cut short here: read the rest in the notebook.")
        rows[answer.key] = {
            **sheet.get(answer.key, {}),
            "student": student,
            "assignment": result.submission.assignment.name,
            "question": answer.part.title,
            "answer": answer.text[:MAX_CHARACTERS],
            "figures": result.figures,
            "out_of": answer.part.points,
            "mark": answer.mark,
            "note": " ".join(notes),
            "file": result.submission.file,
            "key": answer.key,
        }
    for key, row in sheet.items():
        if key not in rows and (row["mark"] or row["comment"]):
            rows[key] = {**row, "note": SUPERSEDED}
    columns = dict.fromkeys([*COLUMNS, *(column for row in rows.values() for column in row)])
    write_rows(path, list(columns), rows.values())
