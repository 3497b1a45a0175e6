"""Finds the words and phrases of an English text. Every model uses these."""
