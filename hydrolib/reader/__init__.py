"""Read the files that gauging agencies, loggers and spreadsheets write."""

from hydrolib.reader.gauge import read_gauge

__all__ = ["read_gauge"]
