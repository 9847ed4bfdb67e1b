"""Everything that a person sees: the commands and the app. The engine does the work."""

import os

# What a layout changes is painted at the next frame but one, which at Textual's 60 is 33 ms later.
# It reads this on import, and draws no frame while nothing changes.
os.environ.setdefault("TEXTUAL_FPS", "1000")
