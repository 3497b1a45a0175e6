"""Builds the tables, figures and sentences that pages, commands and exports show."""
