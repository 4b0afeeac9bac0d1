"""All of moorline's own SQL."""
