"""Models: they know arrays and tables, and nothing of files or plots."""
