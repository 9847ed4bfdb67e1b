"""One scope, followed through any number of versions."""
