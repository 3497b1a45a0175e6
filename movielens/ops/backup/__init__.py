"""The whole site as one file, which any later release restores on either database."""
