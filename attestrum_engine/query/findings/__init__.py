"""All that the analyses find in one version or two, summed up as a frozen result."""
