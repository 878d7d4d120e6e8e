"""Run a student's cells between the instructor's checks, and note what each check says."""

import ast
import builtins
import re
from dataclasses import dataclass, field
from typing import Protocol

from assignments.kernel import Outcome
from assignments.placing import Submission
from assignments.sources import Part
from assignments.work import Slot
from hydrolib.studies.coursework import BORROWED

TIMEOUT = 20.0
MAX_MISHAPS = 12
FIGURES = "raise LookupError(str(figures)[:2000])"  # errors are all that a kernel reports back


class Runner(Protocol):
    """Whatever can run cells in turn, such as a kernel."""

    def run(self, code: str, seconds: float, replay: bool = True) -> Outcome:
        """Run one cell."""


@dataclass
class Result:
    """A marked submission. `faults` holds the reason for each failed check, by its name."""

    submission: Submission
    faults: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    figures: str = ""

    @property
    def automatic(self) -> float:
        """The marks of the checks that passed."""
        checks = [part for part in self.submission.assignment.parts if part.kind == "check"]
        return sum(part.points for part in checks if part.name not in self.faults)


def unmarked(submission: Submission, reason: str) -> Result:
    """Return a result in which every check has failed for one reason."""
    faults = {part.name: reason for part in submission.assignment.parts if part.kind == "check"}
    return Result(submission, faults, list(submission.notes))


def mark(submission: Submission, runner: Runner, timeout: float = TIMEOUT) -> Result:
    """Mark one notebook, on the data that the submission's ID picks."""
    result = Result(submission, notes=list(submission.notes))
    if not any(slot.cell or slot.added for slot in submission.slots):
        return unmarked(submission, "There was no work to mark.")
    session = _Session(runner, timeout, submission.student_id)
    for slot in submission.slots:
        part = slot.part
        if part.kind == "check":
            if fault := session.check(part):
                result.faults[part.name] = fault
            if slot.changed or slot.cell is None:
                result.notes.append(f"'{part.title}' was edited or missing: the original was used.")
        session.setting_up &= part.kind != "task"
        for title, code in _code(slot):
            outcome = session.run(code)
            knock_on = outcome.status == "error" and code == part.released and part.kind == "given"
            if outcome.status != "ok" and not knock_on:
                result.notes.append(f"{title} {_what_happened(outcome)}.")
    if (outcome := session.run(FIGURES, replay=False)).error == "LookupError":
        result.figures = outcome.message
    result.notes = list(dict.fromkeys(result.notes))
    return result


def _code(slot: Slot) -> list[tuple[str, str]]:
    """Return the code to run at this place, other than the check, and what to call each piece."""
    part, title = slot.part, f"'{slot.part.title}'"
    code = [(title, part.released)] if part.kind == "given" else []
    theirs = part.kind in ("id", "task", "written") or (part.kind == "given" and slot.changed)
    if theirs and slot.cell and slot.cell.is_code:
        code.append((title, slot.cell.source))
    return code + [(f"A cell added below {title}", c.source) for c in slot.added if c.is_code]


@dataclass
class _Session:
    """Keeps the student's ID in force, and rations the time of a notebook that misbehaves."""

    runner: Runner
    timeout: float
    student_id: str
    mishaps: int = 0
    overran: bool = False
    setting_up: bool = True  # imports need the full time, whatever went before

    def run(self, code: str, replay: bool = True) -> Outcome:
        if self.mishaps >= MAX_MISHAPS:
            return Outcome("timeout")
        self.runner.run(f"STUDENT_ID = {self.student_id!r}", self.timeout, replay)
        hurried = self.overran and not self.setting_up
        outcome = self.runner.run(code, self.timeout / 4 if hurried else self.timeout, replay)
        self.mishaps += outcome.status in ("timeout", "died")
        self.overran |= outcome.status == "timeout"
        return outcome

    def check(self, part: Part) -> str:
        """Return why a check fails, or nothing if it passes."""
        if (outcome := self.run(part.released)).status != "ok":
            return _explain(outcome, part.released, "The visible check")
        # Hidden tests get a copy of the namespace, so they can't disturb the student's names.
        hidden = f"exec({part.hidden!r}, dict(globals()))"
        if (outcome := self.run(hidden, replay=False)).status != "ok":
            return _explain(outcome, part.hidden, "A hidden check")
        return ""


def _explain(outcome: Outcome, code: str, subject: str) -> str:
    """Pass on a message only if the instructor wrote it for students: any other could leak."""
    if outcome.error != "AssertionError":
        return f"{subject} {_what_happened(outcome)}."
    if any(re.fullmatch(pattern, outcome.message) for pattern in _messages(code)):
        return f"{subject} failed. {outcome.message}"
    return f"{subject} failed."


def _messages(code: str) -> list[str]:
    """Return a pattern for each assertion's message. A field may hold a few numbers."""
    patterns = [re.escape(BORROWED)]
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError:  # the check uses IPython's magics
        return patterns
    for message in (node.msg for node in nodes if isinstance(node, ast.Assert) and node.msg):
        pieces = message.values if isinstance(message, ast.JoinedStr) else [message]
        patterns.append(
            "".join(
                re.escape(str(p.value))
                if isinstance(p, ast.Constant)
                else r"[-+\d\s.,()\[\]enaif]{1,80}"
                for p in pieces
            )
        )
    return patterns


def _what_happened(outcome: Outcome) -> str:
    if outcome.status == "timeout":
        return "ran out of time"
    if outcome.status == "died":
        return "killed the kernel or ran out of memory"
    if outcome.error == "NotImplementedError":
        return "reached code that isn't written yet"
    if outcome.error == "NameError":
        return "needed a name that isn't defined"
    return f"raised {outcome.error if hasattr(builtins, outcome.error) else 'an error'}"
