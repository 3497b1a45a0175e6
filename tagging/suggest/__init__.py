"""Suggests tags from a text. Only training imports scikit-learn and scipy."""

from tagging.suggest.documents import Document
from tagging.suggest.errors import SuggestionError
from tagging.suggest.suggester import Query, Suggester, Suggestion
from tagging.suggest.texts import MAX_TEXT_LENGTH, check_text

__all__ = ["MAX_TEXT_LENGTH", "Document", "Query", "Suggester", "Suggestion", "SuggestionError", "check_text"]
