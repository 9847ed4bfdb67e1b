from .keys import key_paths as key_paths
