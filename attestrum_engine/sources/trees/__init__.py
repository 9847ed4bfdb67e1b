"""Folders, URLs and archives, each as the tree of `Node`s that `walk` goes through."""
