"""Hides an optional package of jsonschema's. It checks no format that a notebook has, and takes a second to import."""

raise ImportError("left out of the tests")
