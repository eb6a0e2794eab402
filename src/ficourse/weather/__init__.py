"""The weather record of the first lesson: get it, check it, install it."""
