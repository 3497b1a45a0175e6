"""schemathesis sends requests made from the schema, valid and not, and checks each answer against it."""

from collections import Counter

import pytest
import schemathesis
from django.contrib.auth.models import Group
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

pytestmark = pytest.mark.slow

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def schema(busy_site, settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    busy_site.owner.user.is_staff = True
    busy_site.owner.user.save()
    busy_site.owner.user.groups.add(Group.objects.get(name="Researchers"))
    # As Django's own test client does, so that the test's transaction outlives a request.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema/", WSGIHandler())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_answer_is_a_server_error_or_strays_from_the_schema(schema, busy_site, mode):
    known, answered = busy_site.ids | {"slug": "study", "user": "bo"}, Counter()
    for operation in (result.ok() for result in schema.get_all_operations()):

        @given(operation.as_strategy(generation_mode=mode))
        @settings(max_examples=10, suppress_health_check=list(HealthCheck))
        def check(case):
            generated = dict(case.path_parameters or {})
            for ids in [generated, {name: known[name] for name in generated}] if generated else [{}]:
                case.path_parameters = ids
                with transaction.atomic():
                    is_host = "/host/" in case.path
                    key = f"Bearer {busy_site.host_key}" if is_host else f"Token {busy_site.token}"
                    headers = {"Authorization": key}
                    answer = case.call_and_validate(headers=headers, checks=CHECKS)
                    # One kind of invalid request leaves the key out.
                    answered[answer.status_code] += "Authorization" in answer.request.headers
                    transaction.set_rollback(True)

        # Without a query or a body, an invalid request is just another address.
        if mode == GenerationMode.POSITIVE or operation.query or operation.body:
            check()
    assert answered[200 if mode == GenerationMode.POSITIVE else 400] > 60 and not answered[401]
