"""Events, and the files that describe them."""
