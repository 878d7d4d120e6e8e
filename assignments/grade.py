"""Mark a folder of submissions. This runs the students' code, with your rights."""

import argparse
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count

from assignments import feedback, written
from assignments.kernel import Kernel
from assignments.marking import TIMEOUT, Result, mark, unmarked
from assignments.placing import Submission, collect
from assignments.sources import Assignment, CourseworkError, load_assignments
from assignments.spreadsheet import write_rows
from assignments.work import line_up, read_cells
from hydrolib.progress import progress
from hydrolib.studies.coursework import PLACEHOLDER

HERE = Path(__file__).parent
COLUMNS = [
    *("student", "id", "assignment", "automatic", "written", "total", "out_of"),
    *("still_to_mark", "notes", "file", "feedback"),
]
REHEARSAL_SECONDS = 600


def grade(
    source: Path, folder: Path, output: Path, timeout: float = TIMEOUT, jobs: int = 1
) -> tuple[list[Result], dict[str, str]]:
    """Mark `folder` and write to `output`. Return the results, and the files left unmarked."""
    if output.resolve().is_relative_to(folder.resolve()):
        raise CourseworkError(f"The output folder must lie outside the submissions, {folder}.")
    submissions, unplaced = collect(folder, load_assignments(source))
    if not submissions:
        reasons = "".join(f"\n  {file}: {reason}" for file, reason in unplaced.items())
        raise CourseworkError(f"There is nothing to mark in {folder}.{reasons}")
    written.read_sheet(output / "written.csv")  # so that a slip is reported before the long part
    (output / "feedback").mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(rehearse, {s.assignment.name: s.assignment for s in submissions}.values()))
        marked = pool.map(lambda submission: mark_in_kernel(submission, timeout), submissions)
        results = list(progress(marked, "Marking", len(submissions)))
    report(results, unplaced, output)
    return results, unplaced


def mark_in_kernel(submission: Submission, timeout: float) -> Result:
    """Mark one notebook in a kernel of its own."""
    try:
        with Kernel() as kernel:
            return mark(submission, kernel, timeout)
    except OSError as error:  # one notebook's wreckage must not stop the others
        submission.notes.append("It could not be run, so it needs marking again.")
        return unmarked(submission, f"The kernel failed: {error}")


def rehearse(assignment: Assignment) -> None:
    """Mark the model solution, so no student pays for a broken set-up or for compiling."""
    slots = line_up(assignment, read_cells(assignment.path)[0])
    model = Submission("model", PLACEHOLDER, assignment, slots=slots)
    if faults := mark_in_kernel(model, REHEARSAL_SECONDS).faults:
        name, fault = next(iter(faults.items()))
        raise CourseworkError(
            f"Nothing was marked, because the model solution {assignment.path} fails {name}. "
            f"{fault} Run it in Jupyter to see why."
        )


def report(results: list[Result], unplaced: dict[str, str], output: Path) -> None:
    """Write the marks, the sheet of written answers, the feedback and the unmarked files."""
    sheet = written.read_sheet(output / "written.csv")
    written.write_sheet(output / "written.csv", results, sheet)
    write_rows(output / "marks.csv", COLUMNS, [_row(result, sheet) for result in results])
    rows = [{"file": file, "reason": reason} for file, reason in unplaced.items()]
    write_rows(output / "unplaced.csv", ["file", "reason"], rows)
    pages = defaultdict(list)
    for result in results:
        pages[_page(result)].append(result)
    for page, theirs in pages.items():
        feedback.write_page(output / page, theirs, sheet)


def _page(result: Result) -> str:
    return f"feedback/{feedback.page_name(result.submission.owner)}"


def _row(result: Result, sheet: written.Sheet) -> dict[str, object]:
    submission, answers = result.submission, written.answers(result, sheet)
    given = sum(answer.mark or 0 for answer in answers)
    return {
        "student": submission.student,
        "id": submission.student_id,
        "assignment": submission.assignment.name,
        "automatic": result.automatic,
        "written": given,
        "total": result.automatic + given,
        "out_of": submission.assignment.out_of("check") + submission.assignment.out_of("written"),
        "still_to_mark": sum(answer.part.points for answer in answers if answer.mark is None),
        "notes": " ".join(result.notes),
        "file": submission.file,
        "feedback": _page(result),
    }


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m assignments.grade", description=__doc__)
    parser.add_argument("--source", type=Path, default=HERE / "source")
    parser.add_argument("--submissions", type=Path, default=HERE / "submissions")
    parser.add_argument("--output", type=Path, default=HERE / "marks")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, help="seconds for one cell")
    parser.add_argument("--jobs", type=int, default=cpu_count(), help="notebooks run at once")
    given = parser.parse_args()
    if not 0 < given.timeout < math.inf or given.jobs < 1:
        parser.error("--timeout and --jobs must be above zero.")
    try:
        results, unplaced = grade(
            given.source, given.submissions, given.output, given.timeout, given.jobs
        )
    except (CourseworkError, OSError) as error:
        raise SystemExit(str(error)) from None
    marked = [result.submission for result in results if result.submission.file]
    for file, reason in unplaced.items():
        print(f"Not marked: {file!r}. {reason}")
    for submission in marked:
        for note in submission.notes:
            print(f"Look at {submission.file!r}: {note!r}")
    print(f"Notebooks marked: {len(marked)}. The marks are in {given.output / 'marks.csv'}.")
    print(f"Mark the written answers in {given.output / 'written.csv'}, then run this again.")


if __name__ == "__main__":
    main()
