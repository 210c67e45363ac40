"""Does nothing wrong."""

import raw

raw.play()
