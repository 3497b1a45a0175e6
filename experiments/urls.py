from django.urls import path

from experiments.views import overview

app_name = "dashboard"
urlpatterns = [
    path("", overview.overview, name="overview"),
]
