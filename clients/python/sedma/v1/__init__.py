"""Code generated from proto/sedma/v1 by `make proto`."""
