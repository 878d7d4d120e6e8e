"""One page of feedback for each student. The template escapes all text."""

import hashlib
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from assignments.marking import Result
from assignments.written import Sheet, answers
from hydrolib.studies.coursework import describe

TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)


def page_name(student_id: str) -> str:
    """Return a file name that is safe on any system, and that no other student has."""
    if re.fullmatch(r"[A-Za-z0-9]{1,60}", student_id):
        return f"{student_id}.html"
    plain = re.sub(r"[^A-Za-z0-9]+", "-", student_id).strip("-")[:60] or "student"
    return f"{plain}-{hashlib.sha256(ascii(student_id).encode()).hexdigest()[:6]}.html"


def write_page(path: Path, results: list[Result], sheet: Sheet) -> None:
    """Write one student's marks, and the reason for each mark that they lost."""
    page = TEMPLATES.get_template("feedback.html").render(
        student=results[0].submission.student,
        work=[(result, answers(result, sheet)) for result in results],
        describe=describe,
    )
    path.write_text(page, encoding="utf-8", errors="replace")
