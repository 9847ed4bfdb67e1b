"""BLAKE3 of many messages at once, one in each lane of the CPU's vectors."""
