from tagging.errors import RefusedError


class SuggestionError(RefusedError, ValueError):
    """A text, corpus, model or index that can't be used. The message is fit to show to whoever gave it."""
