"""Takes `seconds` to connect, and then plays well.

With `after=FOLDER`, it first waits until `diaries` processes have written there.
"""

import time

import raw

raw.wait_for_files(raw.option("after", ""), "*.diary", raw.option("diaries", 0))
time.sleep(raw.option("seconds", 3.0))
raw.play()
