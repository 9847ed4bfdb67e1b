"""The columns. A new one goes into `declared.py`, or into `content.py` if it is found in texts."""
