"""These modules show the answers of operations in a terminal."""
