"""A host site keeps its own pages and logins, and asks TagLens which tags to show."""
