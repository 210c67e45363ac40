"""Takes `seconds` to connect, and then plays well."""

import time

import raw

time.sleep(raw.option("seconds", 3.0))
raw.play()
