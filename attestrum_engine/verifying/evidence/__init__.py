"""Checking each kind of evidence by making it again. `catalog.py` lists the kinds."""
