"""What the HTML pages share: `page.css`, which each one's template includes."""

from jinja2 import BaseLoader, ChoiceLoader, PackageLoader


def loader_for(package: str) -> BaseLoader:
    """A package's own templates, and the shared ones."""
    return ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
