"""Run the tests, and turn what happens into scores."""
