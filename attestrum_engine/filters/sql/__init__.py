"""The SQL compiler. `parsing.py` checks a filter, and `compiling.py` turns it into polars."""
