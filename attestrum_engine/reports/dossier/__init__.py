"""The dossier: an audit as a memo, in one HTML page that is rendered from its own values."""
