"""This package connects hosts to moorline, and disconnects them."""
