"""Studies' results, read-only and for researchers."""

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments import results
from experiments.models import Experiment
from movielens.api.base import MemberView, PageQuery, Serializer, page_serializer, route
from movielens.api.guards import IsResearcher
from movielens.common.error_pages import api_error


class ExperimentSerializer(Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    design = serializers.ChoiceField(Experiment.Design.choices)
    state = serializers.CharField()
    simulated = serializers.BooleanField()
    starts_at = serializers.DateTimeField(allow_null=True)
    ends_at = serializers.DateTimeField(allow_null=True)


class _IntervalSerializer(Serializer):
    se = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


class ArmResultSerializer(_IntervalSerializer):
    ups = serializers.IntegerField(allow_null=True)
    thumbs = serializers.IntegerField(allow_null=True)
    precision = serializers.FloatField(allow_null=True)


class ContrastSerializer(_IntervalSerializer):
    a = serializers.CharField()
    b = serializers.CharField()
    difference = serializers.FloatField(allow_null=True, help_text="b minus a.")
    tied = serializers.BooleanField(required=False, help_text="Everyone answered both arms alike.")


class VerdictSerializer(Serializer):
    outcome = serializers.CharField()
    sentence = serializers.CharField()
    winner = serializers.CharField(allow_null=True)


class ResultSerializer(ExperimentSerializer):
    """The main keys. The answer holds all that `experiment report --json` prints."""

    measures = serializers.CharField(help_text="What its design measures.")
    hidden = serializers.BooleanField(required=False, help_text="A running panel's arms are then null.")
    verdict = VerdictSerializer()
    arms = serializers.DictField(child=ArmResultSerializer())
    contrasts = ContrastSerializer(many=True)
    bins = serializers.ListField(child=serializers.DictField())
    panel = serializers.DictField(required=False, help_text="Only a panel has it.")


class Experiments(MemberView):
    permission_classes = [IsResearcher]

    @route(
        operation_id="experiments_list",
        query=PageQuery,
        responses=page_serializer(ExperimentSerializer),
    )
    def get(self, request: Request) -> Response:
        """For researchers. The newest first."""
        return self.list_page(Experiment.objects.order_by("-pk"), ExperimentSerializer)


class Result(MemberView):
    permission_classes = [IsResearcher]

    @route(responses=ResultSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """For researchers. A draft has no result."""
        experiment = get_object_or_404(Experiment, slug=slug, launched_at__isnull=False)
        if not (report := results.read_report(experiment)):
            error = api_error("being_counted", "The result is being counted. Try again in a minute.")
            return Response(error, status=409, headers={"Retry-After": "60"})
        return Response(report)
