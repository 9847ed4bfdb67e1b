"""What is typed after `/`, from the text to the rows that it finds."""
