"""What every other package stands on: errors, limits, progress, files and URLs, executors."""
