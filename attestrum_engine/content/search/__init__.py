"""Finding phrases and patterns in texts, and the terms of filters on `content`."""
