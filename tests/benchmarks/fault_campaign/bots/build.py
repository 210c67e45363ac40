"""A build that writes for two seconds, and fails if it cannot."""

import time
from pathlib import Path

for number in range(20):
    Path(f"part-{number}").write_bytes(bytes(50_000))
    time.sleep(0.1)
