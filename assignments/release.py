"""Write the students' notebooks, with no solution, hidden test or mark scheme in them."""

import argparse
from pathlib import Path

import nbformat

from assignments.sources import CourseworkError, load_assignments

HERE = Path(__file__).parent


def release(source: Path, output: Path) -> list[Path]:
    """Write a notebook to `output` for each one in `source`. If one is faulty, write none."""
    if output.resolve().is_relative_to(source.resolve()):
        raise CourseworkError(f"The output folder must lie outside the sources, {source}.")
    notebooks = {output / a.path.name: a.released for a in load_assignments(source)}
    output.mkdir(parents=True, exist_ok=True)
    for path, notebook in notebooks.items():
        nbformat.write(notebook, path)
    return list(notebooks)


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m assignments.release", description=__doc__)
    parser.add_argument("--source", type=Path, default=HERE / "source")
    parser.add_argument("--output", type=Path, default=HERE / "release")
    arguments = parser.parse_args()
    try:
        print(*release(arguments.source, arguments.output), sep="\n")
    except (CourseworkError, OSError) as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    main()
