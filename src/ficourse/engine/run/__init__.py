"""Run a notebook's cells in the student's process."""
