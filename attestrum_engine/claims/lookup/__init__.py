"""What became of each entry of a list, over any number of versions."""
