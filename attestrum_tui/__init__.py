"""Everything that a person sees: the commands and the app. The engine does the work."""
