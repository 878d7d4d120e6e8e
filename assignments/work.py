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
STUB = "YOUR ANSWER HERE"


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
    def writing(self) -> str:
        """The lines that the student put into the cell, and any text cells they added below."""
        lines = self.cell.source.splitlines() if self.cell else []
        given = self.part.released.splitlines()
        own = "\n".join(line for line in lines if line not in given or not line.strip())
        own = own.strip().removeprefix(first_line(self.part.released)).replace(STUB, "")
        return "\n\n".join([own, *(c.source for c in self.added if not c.is_code)]).strip()


def written_answers(slots: list[Slot]) -> dict[str, str]:
    """Return each written answer by its name, even if it was put in or under the question."""
    texts = {}
    for k, slot in enumerate(slots):
        if slot.part.kind == "written":
            above = slots[k - 1].writing if k and slots[k - 1].part.kind == "text" else ""
            texts[slot.part.name] = f"{above}\n\n{slot.writing}".strip()
    return texts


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
