from tagging.models.catalogue import ArticleLookup, Genre, Movie, Poster, PosterLookup, Synopsis
from tagging.models.events import Application, Member, SurveyRating, TagSearch, Thumb, ThumbCount
from tagging.models.learning import ScoreFile, StoredTextPrior, TagScore, TrainedModel
from tagging.models.moderation import MergedEvent, ModerationAct, Push, TagReport
from tagging.models.operations import AuditEntry, JobRun, RateCount, SignUpLink, Site
from tagging.models.search import TagKey, TitleKey
from tagging.models.suggestions import (
    StoredSuggestion,
    SuggestionOffer,
    SynopsisReading,
    TrainedSuggester,
    TurnDown,
)
from tagging.models.survey import SurveyInvitation, SurveySheet
from tagging.models.suspensions import Suspension, Sweep, WithdrawnEvent
from tagging.models.tags import MovieTag, Repeat, Shortlist, Tag

__all__ = [
    "Application",
    "ArticleLookup",
    "AuditEntry",
    "Genre",
    "JobRun",
    "Member",
    "MergedEvent",
    "ModerationAct",
    "Movie",
    "MovieTag",
    "Poster",
    "PosterLookup",
    "Push",
    "RateCount",
    "Repeat",
    "ScoreFile",
    "Shortlist",
    "SignUpLink",
    "Site",
    "StoredSuggestion",
    "StoredTextPrior",
    "SuggestionOffer",
    "SurveyInvitation",
    "SurveyRating",
    "SurveySheet",
    "Suspension",
    "Sweep",
    "Synopsis",
    "SynopsisReading",
    "Tag",
    "TagKey",
    "TagReport",
    "TagScore",
    "TagSearch",
    "Thumb",
    "ThumbCount",
    "TitleKey",
    "TrainedModel",
    "TrainedSuggester",
    "TurnDown",
    "WithdrawnEvent",
]
