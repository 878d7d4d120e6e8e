"""Read the instructor's notebooks, which are in nbgrader's format, and derive the students'."""

import copy
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.nbgraderformat import ValidationError

Kind = Literal["id", "text", "given", "task", "check", "written"]

STEPS = (
    preprocessors.CheckCellMetadata,
    preprocessors.LockCells,
    preprocessors.ClearSolutions,
    preprocessors.ClearHiddenTests,
    preprocessors.ClearMarkScheme,
    preprocessors.ClearOutput,
    preprocessors.ComputeChecksums,
)
REGIONS = ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
MARKER = re.compile(r"^[#= \t]*[#=][ \t]*(BEGIN|END)[ _]*(SOL|HID|MARK)", re.I | re.M)
HIDDEN = re.compile(r"BEGIN HIDDEN TESTS.*?\n(.*?)^[^\n]*END HIDDEN TESTS", re.S | re.M)
ID_LINE = re.compile(r"""^STUDENT_ID\s*=\s*["']?([^"'#\n]*)""", re.M)
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


class CourseworkError(Exception):
    """Something that the instructor must put right before the command can go on."""


@dataclass(frozen=True)
class Part:
    """One cell of an assignment, as students get it, with what is kept from them."""

    name: str
    kind: Kind
    released: str
    hidden: str
    points: float

    @property
    def title(self) -> str:
        """The cell's first line, without its markup, or else its name."""
        line = first_line(self.released).strip("#*. ")
        return line if line and not line.startswith("YOUR ") else self.name


@dataclass(frozen=True)
class Assignment:
    """An assignment's file, its cells, and the notebook that students get."""

    path: Path
    parts: tuple[Part, ...]
    released: NotebookNode

    @property
    def name(self) -> str:
        """The file's name, without its ending."""
        return self.path.stem

    def out_of(self, kind: Kind) -> float:
        """Return the marks on offer for one kind of cell."""
        return sum(part.points for part in self.parts if part.kind == kind)


def first_line(source: str) -> str:
    """Return the first line that isn't blank."""
    return source.strip().partition("\n")[0].strip()


def load_assignments(folder: Path) -> list[Assignment]:
    """Read every notebook in or below `folder`, and refuse any that could leak an answer."""
    paths = [p for p in sorted(folder.rglob("*.ipynb")) if p.parent.name != ".ipynb_checkpoints"]
    if not paths:
        raise CourseworkError(f"There are no notebooks in {folder}.")
    if len({path.stem for path in paths}) < len(paths):
        raise CourseworkError(f"Two notebooks in {folder} have the same name.")
    assignments = []
    for path in paths:
        try:
            assignments.append(_load(path))
        except (ValueError, RuntimeError, ValidationError, nbformat.ValidationError) as error:
            raise CourseworkError(f"{path}: {error}") from error
    return assignments


def _load(path: Path) -> Assignment:
    source = nbformat.read(path, as_version=4)
    released = _student_version(source)
    parts = []
    for number, (cell, shown) in enumerate(zip(source.cells, released.cells, strict=True), 1):
        unpaired = any(
            cell.source.count(f"BEGIN {region}") != cell.source.count(f"END {region}")
            for region in REGIONS
        )
        if unpaired or MARKER.search(shown.source):
            raise ValueError(f"cell {number} has a BEGIN or END marker misspelt or unpaired.")
        grading = cell.metadata.get("nbgrader", {})
        name, points = grading.get("grade_id", f"cell {number}"), float(grading.get("points", 0))
        hidden = "".join(HIDDEN.findall(cell.source))
        parts.append(Part(name, _kind(cell), shown.source, hidden, points))
    if not any(part.kind in ("check", "written") for part in parts):
        raise ValueError("no cell carries marks, so it is not an assignment.")
    return Assignment(path, tuple(parts), released)


def _student_version(source: NotebookNode) -> NotebookNode:
    notebook = copy.deepcopy(source)
    notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})  # widgets keep old outputs here
    for step in STEPS:
        notebook, _ = step().preprocess(notebook, {})
    for cell in notebook.cells:
        if utils.is_solution(cell):
            cell.pop("attachments", None)
    return notebook


def _kind(cell: NotebookNode) -> Kind:
    if utils.is_task(cell):
        raise ValueError("nbgrader's task cells aren't marked here: use a manually graded answer.")
    if utils.is_grade(cell):
        return "written" if utils.is_solution(cell) else "check"
    if cell.cell_type != "code":
        return "text"
    if ID_LINE.search(cell.source):
        return "id"
    return "given" if utils.is_locked(cell) else "task"
