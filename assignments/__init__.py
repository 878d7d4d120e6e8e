"""Coursework: release the notebooks to students, and mark what they hand in."""
