"""The main screen: what surrounds the tabs, and its dialogs."""
