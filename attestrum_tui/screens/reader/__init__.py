"""The screens of one document: its text, its difference from its counterpart, and its probes."""
