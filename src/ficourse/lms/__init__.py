"""Downloads from learning platforms, and the sheets that go back to them."""
