class RefusedError(Exception):
    """A request that a service turns down. The message tells the person who asked what to do."""
