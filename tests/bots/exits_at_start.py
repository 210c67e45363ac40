"""Exits with status 7 before it connects."""

import sys

print("loading the model")
print("weights.bin is missing", file=sys.stderr)
sys.exit(7)
