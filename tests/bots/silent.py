"""Says hello, reads its turns, and never answers."""

import raw

for _ in raw.Stream().frames():
    pass
