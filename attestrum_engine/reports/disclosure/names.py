"""What a disclosure's files are recognised by. This imports nothing, so it loads at once."""

VERSION = "attestrum-disclosure/1"
TITLES = {"eu": "Public summary of training content", "ab2013": "Training data documentation"}
