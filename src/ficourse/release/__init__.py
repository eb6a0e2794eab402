"""Build the students' copy, prove it, and pack it."""
