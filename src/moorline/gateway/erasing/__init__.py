"""Erasure is one function, `eraser.erase`, and each of its steps has a file here."""
