"""Questions about rows. The app, `list`, policies, disclosures and notebooks all ask them here."""
