"""A document as people read it: laid out, masked, searched and compared."""
