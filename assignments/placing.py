"""Work out whose each file is, which assignment it answers, and which ID picks its data."""

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from assignments.sources import Assignment, CourseworkError
from assignments.spreadsheet import read_rows
from assignments.work import Slot, line_up, read_cells, typed_id

ROSTER = "roster.csv"
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX/|__pycache__/|Thumbs\.db$|desktop\.ini$)")
COPY = r"\(\d+\)|(?<![^\W_])copy(\d*| of)(?![^\W_])"


@dataclass
class Submission:
    """One student's work on one assignment. With no `file`, they handed none in."""

    student: str
    student_id: str
    assignment: Assignment
    file: str = ""
    slots: list[Slot] = field(default_factory=list)
    typed_id: str = ""
    notes: list[str] = field(default_factory=list)
    label: str = ""  # the name on the folder or file, which adding a roster doesn't change

    def __post_init__(self) -> None:
        self.owner = self.student_id  # unique in the class, even once a typed ID is accepted


class Unplaced(Exception):
    """Why a file is not marked."""


def collect(folder: Path, assignments: list[Assignment]) -> tuple[list[Submission], dict[str, str]]:
    """Return the submissions, and the reason for leaving out each of the other files."""
    if not folder.is_dir():
        raise CourseworkError(f"There is no folder {folder}: put the submissions there.")
    roster = _read_roster(folder / ROSTER)
    students = {student_id.casefold(): (name, student_id) for student_id, name in roster.items()}
    versions: dict[tuple[str, str], list[Submission]] = defaultdict(list)
    absent: dict[str, list[str]] = defaultdict(lambda: ["No notebook was found."])
    unplaced = {}
    for file in _files(folder):
        student_id = ""
        try:
            if CLUTTER.search(file.as_posix()):
                raise Unplaced("A backup or system file.")
            label = _label(folder, file, assignments)
            name, student_id = _owner(label, roster)
            student = students.setdefault(student_id.casefold(), (name, student_id))
            submission = _open(folder, file, assignments, *student)
            submission.label = label
            versions[student_id.casefold(), submission.assignment.name].append(submission)
        except Unplaced as reason:
            unplaced[file.as_posix()] = str(reason)
            absent[student_id.casefold()].append(f"{file.as_posix()} was not marked. {reason}")

    chosen = {}
    for key, candidates in versions.items():
        *others, chosen[key] = sorted(candidates, key=lambda s: _preference(folder, s))
        for other in others:
            unplaced[other.file] = f"Another version was marked: {chosen[key].file}."
            chosen[key].notes.append(f"Another version, {other.file}, was not marked.")
    for submission in chosen.values():
        if not roster:
            _confirm_id(submission, list(chosen.values()))
        typed, used = submission.typed_id, submission.student_id
        if typed and typed.casefold().split() != used.casefold().split():
            submission.notes.append(
                f"The notebook gives the ID {typed}, but it was marked on the data of {used}."
            )
    handed_in = {name for _, name in chosen}
    submissions = [
        chosen.get((key, a.name)) or Submission(*students[key], a, notes=list(absent[key]))
        for key in sorted(students)
        for a in assignments
        if a.name in handed_in
    ]
    return submissions, unplaced


def _files(folder: Path) -> list[Path]:
    """List every file, and every folder that is empty, unreadable or only a link."""
    paths: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=lambda e: paths.append(Path(e.filename))):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths.extend(Path(parent, name) for name in files + links)
        if not folders and not files:
            paths.append(Path(parent))
    return sorted(p.relative_to(folder) for p in paths if p not in (folder, folder / ROSTER))


def _read_roster(path: Path) -> dict[str, str]:
    if not path.exists():
        return {}
    rows = read_rows(path, required=["id"])
    ids = [_words(row["id"]) for row in rows]
    if len(set(ids)) < len(ids) or not all(row["id"] for row in rows):
        raise CourseworkError(f"{path} has an ID that is blank or repeated.")
    return {row["id"]: row.get("name") or row["id"] for row in rows}


def _words(text: str) -> str:
    """Reduce text to its words between spaces, so that `in` finds whole words only."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return f" {' '.join(words) or text} "


def _label(folder: Path, file: Path, assignments: list[Assignment]) -> str:
    """Return the top folder's name, or else the file's name less the assignment's."""
    label = file.parts[0]
    if not (folder / label).is_dir():
        pieces = "|".join(re.escape(word) for a in assignments for word in _words(a.name).split())
        name = re.sub(rf"(\.ipynb)?(\.\w+)?$|{COPY}", "", label, flags=re.I)
        label = re.sub(rf"(?<![^\W_])({pieces})(?![^\W_])", "", name, flags=re.I).strip(" _-.")
    if not label.strip():
        raise Unplaced("Its name doesn't say whose it is: put it in a folder named by their ID.")
    return label.strip()


def _owner(label: str, roster: dict[str, str]) -> tuple[str, str]:
    """Return the name and ID of the student whom a label stands for."""
    if not roster:
        return label, label
    by_id = {key for key in roster if _words(key) in _words(label)}
    by_name = {
        key
        for key, name in roster.items()
        if set(_words(name).split()) <= set(_words(label).split())
    }
    matches = (by_id & by_name) or (by_id | by_name)
    if len(matches) != 1:
        raise Unplaced(f"Its name matches {len(matches)} students in {ROSTER}: rename it.")
    student_id = matches.pop()
    return roster[student_id], student_id


def _open(
    folder: Path, file: Path, assignments: list[Assignment], student: str, student_id: str
) -> Submission:
    """Read a notebook, and tell its assignment from its cells or, failing that, its name."""
    path = folder / file
    if path.is_symlink() or not path.is_file():
        raise Unplaced("A link, or a folder that is empty or can't be read.")
    if ".ipynb" not in file.name.lower():
        raise Unplaced("Not a notebook. If it is an archive, unpack it here.")
    cells, damage = read_cells(path)
    slots = {a.name: line_up(a, cells) for a in assignments}
    evidence = {
        a.name: (
            sum(s.cell is not None for s in slots[a.name] if _only_in(a, s, assignments)),
            sum(f" {word} " in _words(file.stem) for word in _words(a.name).split()),
        )
        for a in assignments
    }
    best = max(assignments, key=lambda a: evidence[a.name])
    if not any(evidence[best.name]) or list(evidence.values()).count(evidence[best.name]) > 1:
        raise Unplaced(f"Neither its cells nor its name tell the assignment. {damage}".strip())
    notes = [damage] if damage else []
    return Submission(
        student, student_id, best, file.as_posix(), slots[best.name], typed_id(cells), notes
    )


def _only_in(assignment: Assignment, slot: Slot, assignments: list[Assignment]) -> bool:
    others = (part for a in assignments if a is not assignment for part in a.parts)
    return all(part.title != slot.part.title for part in others)


def _preference(folder: Path, submission: Submission) -> tuple[int, float]:
    """Of several versions, prefer the one with the most answers, then the newest."""
    answers = sum(s.changed for s in submission.slots if s.part.kind in ("task", "written"))
    return answers, (folder / submission.file).stat().st_mtime


def _confirm_id(submission: Submission, everyone: list[Submission]) -> None:
    """Accept the typed ID if it is in this student's folder or file name, and in no rival's."""
    holders = [
        other.student
        for other in everyone
        if other.assignment is submission.assignment
        and _words(submission.typed_id) in _words(other.student)
    ]
    if holders == [submission.student]:
        submission.student_id = submission.typed_id
