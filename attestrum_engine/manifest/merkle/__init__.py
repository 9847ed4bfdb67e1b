"""The Merkle root of a manifest's document ids."""
