"""Read a student's notebook, however damaged, and line its cells up with the assignment's."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assignments.sources import ID_LINE, Assignment, Part, first_line

MAX_MEGABYTES = 50
CELL_START = re.compile(r'\{\s*"(?:attachments|cell_type|id)"')
STUBS = ("YOUR ANSWER HERE", "# YOUR CODE HERE", "raise NotImplementedError()")


@dataclass(frozen=True)
class Cell:
    """What marking needs of a cell. Stored outputs are never looked at."""

    is_code: bool
    source: str
    name: str


@dataclass(frozen=True)
class Slot:
    """A cell of the assignment, the student's version of it, and the cells they added below."""

    part: Part
    cell: Cell | None
    added: list[Cell]

    @property
    def changed(self) -> bool:
        """Whether the cell is there, and differs from the released one."""
        return self.cell is not None and self.cell.source.split() != self.part.released.split()

    @property
    def answer(self) -> str:
        """What the student wrote, in the cell or in text cells below it."""
        cells = [self.cell] if self.cell else []
        cells += [cell for cell in self.added if not cell.is_code]
        text = "\n\n".join(cell.source for cell in cells).strip()
        for stub in STUBS:
            text = text.replace(stub, "")
        heading = first_line(self.part.released)
        return text.removeprefix(heading).strip()


def read_cells(path: Path) -> tuple[list[Cell], str]:
    """Return a notebook's cells, or as many as can be saved, and a note of any damage."""
    try:
        if path.stat().st_size > MAX_MEGABYTES * 1e6:
            return [], f"The file is over {MAX_MEGABYTES} MB: clear its outputs."
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        return [], f"The file could not be opened: {error.strerror}."
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if cells := _usable(json.loads(text)["cells"]):
            return cells, ""
    pieces, decoder = [], json.JSONDecoder(strict=False)
    for match in CELL_START.finditer(text):
        with suppress(ValueError, RecursionError):
            pieces.append(decoder.raw_decode(text, match.start())[0])
    cells = _usable(pieces)
    return cells, f"The file is corrupt: {len(cells)} of its cells could be read."


def _usable(pieces: list[Any]) -> list[Cell]:
    cells = []
    for piece in pieces:
        name = ""
        with suppress(TypeError, KeyError):
            name = str(piece["metadata"]["nbgrader"]["grade_id"])
        with suppress(TypeError, KeyError):
            source = "".join(piece["source"]).encode(errors="replace").decode()
            cells.append(Cell(piece["cell_type"] == "code", source, name))
    return cells


def typed_id(cells: list[Cell]) -> str:
    """Return the ID that the student typed into the notebook."""
    found = [match for cell in cells if cell.is_code for match in ID_LINE.findall(cell.source)]
    return found[-1].strip()[:100] if found else ""


def line_up(assignment: Assignment, cells: list[Cell]) -> list[Slot]:
    """Find each of the assignment's cells by its name or, if that is lost, by its first line."""
    parts, owner = assignment.parts, dict[int, int]()
    by_name = [cell.name for cell in cells], [part.name for part in parts]
    by_line = [_opening(c.source) for c in cells], [_opening(p.released) for p in parts]
    for theirs, ours in (by_name, by_line):
        for position, key in enumerate(theirs):
            if key in ours and position not in owner and ours.index(key) not in owner.values():
                owner[position] = ours.index(key)
    found, added, latest = {}, defaultdict(list), 0
    for position, cell in enumerate(cells):
        if position in owner:
            latest = owner[position]
            found[latest] = cell
        else:
            added[latest].append(cell)
    return [Slot(part, found.get(k), added[k]) for k, part in enumerate(parts)]


def _opening(source: str) -> str:
    return re.split(r"(?<=\.\*\*)|=", first_line(source))[0]  # an answer may follow its heading
