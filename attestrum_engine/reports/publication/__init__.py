"""The files that describe a published manifest: its card, Croissant and CycloneDX."""
