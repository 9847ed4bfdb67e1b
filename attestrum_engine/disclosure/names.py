"""How a disclosure's files are named and recognised. This imports nothing, so it loads at once."""

VERSION = "attestrum-disclosure/1"
DOMAINS_FILE = "domains.csv"
DECLARATIONS_FILE = "{}-declarations.toml"

TITLES = {"eu": "Public summary of training content", "ab2013": "Training data documentation"}
FORM_FILES = {
    "eu": ("eu.json", "eu.md", "eu.html", DOMAINS_FILE),
    "ab2013": ("ab2013.json", "ab2013.md", "ab2013.html"),
}
TEMPLATE_OF = {name: template for template, names in FORM_FILES.items() for name in names}
