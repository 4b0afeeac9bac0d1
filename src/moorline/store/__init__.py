"""This package holds all of moorline's own SQL."""
