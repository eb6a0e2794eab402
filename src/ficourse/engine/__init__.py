"""From a submitted folder to graded notebooks. Nothing here imports nbgrader or touches the gradebook."""
