"""Personal data and secrets. One set of rules both counts them and masks them."""
