"""The figures, tables and summary of an offline evaluation. Needs no Django."""
