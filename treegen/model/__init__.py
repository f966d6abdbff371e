"""The immutable model: its schema, its trees, what they mean, and their saved form."""
