"""Rules and their fixes."""
