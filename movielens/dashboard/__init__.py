"""The staff pages under /dashboard/, a module or folder each. Pages of studies are in `experiments`."""
