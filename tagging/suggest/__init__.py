"""Suggests tags from a text. Only training imports scikit-learn and scipy."""

from tagging.suggest.default.model import FORMAT_VERSION, READABLE_FORMATS
from tagging.suggest.default.rules import idea_of
from tagging.suggest.documents import Document
from tagging.suggest.errors import SuggestionError
from tagging.suggest.language.texts import MAX_TEXT_LENGTH, check_text
from tagging.suggest.suggester import Suggester, Suggestion

__all__ = [
    "FORMAT_VERSION",
    "MAX_TEXT_LENGTH",
    "READABLE_FORMATS",
    "Document",
    "Suggester",
    "Suggestion",
    "SuggestionError",
    "check_text",
    "idea_of",
]
