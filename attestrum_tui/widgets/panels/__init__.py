"""Titled lists that each answer one question, and the grid that makes a tab of them."""
