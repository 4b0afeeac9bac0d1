"""The brief says what earlier sessions have shown. It is chosen from the index of findings."""
