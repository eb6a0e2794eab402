"""The instructor's tool for the feature importance course."""
