"""A Model to text: lower it to rules, tidy them, and render them in a target."""
