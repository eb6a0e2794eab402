"""A lesson's talk, as one page that needs no network."""
