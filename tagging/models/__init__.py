from tagging.models.catalogue import Genre, Movie, Synopsis
from tagging.models.events import Application, Member, SurveyRating, TagSearch, Thumb
from tagging.models.learning import TrainedModel
from tagging.models.operations import AuditEntry, JobRun, Site
from tagging.models.tags import MovieTag, Tag

__all__ = [
    "Application",
    "AuditEntry",
    "Genre",
    "JobRun",
    "Member",
    "Movie",
    "MovieTag",
    "Site",
    "SurveyRating",
    "Synopsis",
    "Tag",
    "TagSearch",
    "Thumb",
    "TrainedModel",
]
