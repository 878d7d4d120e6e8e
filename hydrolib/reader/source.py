"""Turn a file or a workbook into text."""

import codecs
import datetime
import gzip
import io
import zipfile
from pathlib import Path

import pandas as pd

MAX_BYTES = 250_000_000
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_texts(path: Path, encoding: str | None, sheet: str | int | None) -> dict[str, str]:
    """Return each sheet's text by name. A text file is one sheet with no name."""
    _check_size(path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    _check_size(len(raw))
    if raw.startswith((_ZIP, _OLD_EXCEL)):
        return _sheets(raw, sheet)
    text = raw.decode(encoding) if encoding else _decode(raw)
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return {"": text.lstrip("\ufeff").rstrip("\x1a")}


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"It holds more than the limit of {MAX_BYTES // 10**6} MB. Split it.")


def _decode(raw: bytes) -> str:
    try:
        return raw.decode("utf-16" if raw[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace")


def _sheets(raw: bytes, sheet: str | int | None) -> dict[str, str]:
    if raw.startswith(_ZIP):
        _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(raw)).infolist()))
    book = pd.read_excel(
        io.BytesIO(raw),
        sheet_name=None if sheet is None else [sheet],
        header=None,
        dtype=object,
        na_filter=False,
        engine="calamine",
    )
    return {
        str(name): "\n".join("\t".join(map(_cell, row)) for row in cells.to_numpy())
        for name, cells in book.items()
    }


def _cell(value: object) -> str:
    """Write a cell so that it reads back as itself: 1.234 must not pass for thousands."""
    if isinstance(value, float) and "e" not in repr(value):
        return f"{value!r}e0"
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    text = " ".join(str(value).replace('"', "'").split())
    return text.removesuffix(" 00:00:00")
