"""The brief: what earlier sessions have shown, chosen from the index of findings."""
