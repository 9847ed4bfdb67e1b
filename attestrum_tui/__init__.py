"""Everything that a person sees: the commands and the app. The engine does the work."""

import os

# A key may need three layouts, and each waits for a frame, which at Textual's 60 is 17 ms.
# It reads this on import, and draws no frame while nothing changes.
os.environ.setdefault("TEXTUAL_FPS", "1000")
