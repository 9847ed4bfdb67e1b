"""Layouts that describe themselves, one to a module. `arrange` applies them to a tree's listing."""
