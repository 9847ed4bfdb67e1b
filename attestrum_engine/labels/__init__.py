"""From the values in a corpus to a manifest's labels, where that is certain.

The tables come from libraries whose versions are pinned, since a manifest's bytes depend on them.
"""
