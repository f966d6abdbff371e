"""What changed between models, and whether emitted files are up to date."""
