"""Optional chat and embedding back ends."""
