"""The index of Wikipedia that four of Maui's features read."""
