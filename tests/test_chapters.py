"""The chapters keep to the book's form. Building the book is what runs them."""

from pathlib import Path

import nbformat
import pytest

import hydrolib as hl

CHAPTERS = Path(__file__).parents[1] / "chapters"


@pytest.mark.parametrize("path", sorted(CHAPTERS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_cells_are_short_and_store_no_result(path):
    code = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    assert max(len(cell.source.splitlines()) for cell in code) <= 25
    assert not any(cell.outputs for cell in code)


@pytest.mark.parametrize("name", hl.__all__)
def test_every_public_name_has_an_example_and_a_page(name):
    pages = "".join(page.read_text("utf-8") for page in CHAPTERS.glob("reference/api-*.md"))
    member = getattr(hl, name)
    if callable(member):
        assert ">>>" in member.__doc__
        assert f"hydrolib.{name}\n" in pages
    else:
        assert member.__doc__
