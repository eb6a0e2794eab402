"""The students' helpers: checks, hints, figures and explorers. Nothing here needs nbgrader."""
