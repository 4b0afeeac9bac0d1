"""This package brings hosts' events into the archive, redacts them and indexes them."""
