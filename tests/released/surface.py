"""Print, as JSON, the public surface that docs/design.md promises.

`offers` are facts that must stay true. `demands` are what each call requires, and may never grow.
"""

import dataclasses
import enum
import hashlib
import inspect
import json
import os
import re
import runpy
from argparse import _SubParsersAction
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from unittest import mock

import django
from django.core.management import BaseCommand, get_commands, load_command_class
from django.urls import get_resolver

APPS = ("movielens", "experiments", "tagging")
LIBRARIES = ("tagging.ranking", "tagging.suggest", "experiments.stats")
# Of these, the docs list some members only. Their other members are internal.
LISTED_MEMBERS = {
    "Thumbs": {"__len__", "raters", "take"},
    "LinearModel": {"from_json", "to_json", "features", "weights", "trained", "score"},
    "LearnedRanker": {"name", "description", "learned", "features", "score", "value"},
    "Ranker": {"name", "description", "learned", "features", "score", "value"},
    "Community": {"rank", "top_tags", "evidence", "candidates", "starter", "site_wide", "before", "shared"},
    "Suggester": {"train", "from_bytes", "to_bytes", "suggest", "document_count", "tag_count"},
}
NEVER_CONSTRUCTED = {"Suggester", "Evaluation", "TrainingResult"}


class Surface:
    def __init__(self):
        self.offers, self.demands = defaultdict(set), {}

    def offer(self, subject, *facts):
        self.offers[subject].update(facts)

    def to_json(self):
        offers = {subject: " | ".join(sorted(facts)) for subject, facts in sorted(self.offers.items())}
        demands = {subject: " | ".join(sorted(facts)) for subject, facts in sorted(self.demands.items())}
        return {"offers": offers, "demands": demands}

    def add_libraries(self):
        for library in map(import_module, LIBRARIES):
            for name in library.__all__:
                self.add_value(f"{library.__name__}.{name}", getattr(library, name))
        for name in ("explain", "reasons"):
            module = import_module("tagging.ranking.explain")
            self.add_value(f"{module.__name__}.{name}", getattr(module, name))
        self.offer("tagging.ranking.RANKERS", *import_module("tagging.ranking").RANKERS)
        self.add_value("movielens.wsgi.application", import_module("movielens.wsgi").application.__call__)

    def add_value(self, name, value):
        self.offer(name, "exists")
        if inspect.isclass(value):
            self.add_class(name, value)
        elif inspect.isroutine(value):
            self.add_signature(name, value)

    def add_class(self, name, kind):
        if issubclass(kind, enum.Enum):
            self.offer(name, *(f"{member.name} = {member.value!r}" for member in kind))
        elif issubclass(kind, Exception):
            self.offer(name, *(f"is a {base.__name__}" for base in kind.__mro__[1:-2]))
        else:
            if kind.__name__ not in NEVER_CONSTRUCTED:
                self.add_signature(name, kind)
            fields = (
                [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
            )
            own = {*fields, *vars(kind)}
            for member in LISTED_MEMBERS.get(kind.__name__, own) & own:
                if not member.startswith("_") or member == "__len__":
                    self.offer(name, f".{member}")
                    method = getattr(kind, member, None)
                    if member not in fields and (inspect.isfunction(method) or inspect.ismethod(method)):
                        self.add_signature(f"{name}.{member}", method)
            if issubclass(kind, tuple):
                self.offer(name, f"unpacks into {len(kind._fields)}")

    def add_signature(self, name, function):
        self.offer(name, "callable")
        self.demands[name] = set()
        for place, each in enumerate(inspect.signature(function).parameters.values()):
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                self.offer(name, each.kind.description)
                continue
            if each.kind != each.KEYWORD_ONLY:
                self.offer(name, f"{each.name} at {place}")
            if each.kind != each.POSITIONAL_ONLY:
                self.offer(name, f"{each.name}=")
            if each.default is each.empty:
                self.demands[name].add(each.name)
            elif isinstance(each.default, str | int | float | None):
                self.offer(name, f"{each.name}={each.default!r}")

    def add_commands(self):
        djangos = set(BaseCommand().create_parser("taglens", "any")._option_string_actions)
        for name, app in get_commands().items():
            if app in APPS and name != "migrate":
                parser = load_command_class(app, name).create_parser("taglens", name)
                self.add_parser(f"taglens {name}", parser, djangos)

    def add_parser(self, name, parser, djangos):
        self.offer(name, "exists")
        self.demands[name] = set()
        positional = [action for action in parser._actions if not action.option_strings]
        for action in parser._actions:
            if isinstance(action, _SubParsersAction):
                for word, subparser in action.choices.items():
                    self.add_parser(f"{name} {word}", subparser, djangos)
                continue
            for word in set(action.option_strings or [f"argument {positional.index(action)}"]) - djangos:
                self.offer(name, word if action.nargs == 0 else f"{word} VALUE")
                self.offer(name, *(f"{word} {choice}" for choice in action.choices or []))
                if action.required:
                    self.demands[name].add(word)

    def add_routes(self, patterns, prefix="/"):
        for each in patterns:
            # Neither a parameter's name nor the way that a pattern is written is part of an address.
            route = prefix + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "*", str(each.pattern)).strip("^$")
            if hasattr(each, "url_patterns"):
                self.add_routes(each.url_patterns, route)
            elif not re.match("/admin/.", route):
                self.offer(f"route {route}", "exists")

    def add_api(self):
        from drf_spectacular.generators import SchemaGenerator

        schema = SchemaGenerator().get_schema(public=True)
        for path, methods in schema["paths"].items():
            for method, operation in methods.items():
                self.add_operation(f"{method.upper()} {path}", operation, schema["components"]["schemas"])

    def add_operation(self, name, operation, shapes):
        parameters = operation.get("parameters", [])
        self.offer(name, *(f"{each['in']} {each['name']}" for each in parameters))
        self.demands[name] = {each["name"] for each in parameters if each.get("required")}
        for status, body in {"takes": operation.get("requestBody", {}), **operation["responses"]}.items():
            if status.startswith("4"):
                # All errors have one shape, which the schema's components give once.
                self.offer(name, status)
                status, subject = "gives", "API errors"
            else:
                subject = name
                self.offer(name, *[status] * (status != "takes"))
            shape = body.get("content", {}).get("application/json", {}).get("schema", {})
            for field, kind, required in fields_of(shape, shapes):
                self.offer(subject, f"{status} {field}: {kind}")
                if required and status == "takes":
                    self.demands[name].add(field)

    def add_variables(self):
        """Those that the settings really read, on a site with https."""
        environment = type(os.environ)
        with (
            mock.patch.dict(os.environ, TAGLENS_URL="https://tags.example.org"),
            mock.patch.object(
                environment, "__getitem__", autospec=True, side_effect=environment.__getitem__
            ) as read,
        ):
            runpy.run_path(import_module("movielens.settings").__file__)
        for (_, name), _ in read.call_args_list:
            if re.fullmatch(r"TAGLENS_\w+|\w+_URL", name):
                self.offer(f"variable {name}", "exists")

    def add_migrations(self):
        for app in APPS:
            for path in Path(import_module(app).__file__).parent.glob("migrations/[0-9]*.py"):
                digest = hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
                self.offer(f"migration {app}.{path.stem}", f"sha256 {digest}")


def fields_of(shape, shapes, path="", required=False):
    """Each field of an OpenAPI shape: its path, a type or allowed value, and whether it is required."""
    if "$ref" in shape:
        yield from fields_of(shapes[shape["$ref"].rpartition("/")[2]], shapes, path, required)
    for part in (*shape.get("allOf", []), *shape.get("oneOf", [])):
        yield from fields_of(part, shapes, path, required)
    if path and "type" in shape:
        for kind in (shape["type"], *map(repr, shape.get("enum", []))):
            yield path, kind, required
    if "items" in shape:
        yield from fields_of(shape["items"], shapes, f"{path}[]")
    for name, part in shape.get("properties", {}).items():
        yield from fields_of(part, shapes, f"{path}.{name}", name in shape.get("required", []))


def describe():
    surface = Surface()
    surface.add_libraries()
    surface.add_commands()
    surface.add_routes(get_resolver().url_patterns)
    surface.add_api()
    surface.add_variables()
    surface.add_migrations()
    return surface.to_json()


if __name__ == "__main__":
    django.setup()
    print(json.dumps(describe()))
