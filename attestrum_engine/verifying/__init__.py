"""verify: what is proven, what is not, and where it breaks. docs/verifying.md explains each check."""
