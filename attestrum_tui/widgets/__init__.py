"""Small parts that the panes and screens are built from."""
