"""This package holds the optional chat and embedding back ends."""
