"""Sigstore bundles: in-toto statements, signed with a local key or keyless."""
