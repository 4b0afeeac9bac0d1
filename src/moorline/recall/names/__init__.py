"""These modules explain a name, and find the names that a text leaves unexplained."""
