"""An autograder for Gradescope, with the engine that `ficourse grade` uses."""
