"""Check a user's JSON Schema, validate against it, and adapt it to structured output."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012, specification_with

from noxa.core.errors import UsageError

Schema = dict[str, Any]

_MAX_MESSAGE_LENGTH = 300
_ANNOTATIONS = {"title", "description", "default", "examples"}
# What OpenAI's strict mode accepts.
_STRICT_KEYWORDS = set(
    "$schema $defs $ref type title description properties required additionalProperties items "
    "enum const anyOf pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf "
    "minItems maxItems".split()
)
_WHOLE_PAGE_KEYWORDS = ("required", "minItems", "minProperties", "contains", "dependentRequired")


def check_schema(schema: Schema) -> None:
    if not isinstance(schema, dict) or not isinstance(schema.get("$schema", ""), str):
        raise UsageError("The schema must be a JSON object, and its $schema a string.")
    try:
        _dialect(schema).check_schema(schema)
        if reference := dangling_reference(schema):
            raise UsageError(
                f"The schema's {reference} points to nothing inside it. "
                "noxa fetches no other schema: copy the target into $defs."
            )
        mismatch({}, schema)
    except SchemaError as error:
        reason = error.message[:_MAX_MESSAGE_LENGTH]
        raise UsageError(f"The schema is invalid at {error.json_path}: {reason}.") from None
    except RecursionError:
        raise UsageError("The schema is nested too deeply, or only refers to itself.") from None
    if schema and not schema.keys() & _dialect(schema).VALIDATORS.keys():
        raise UsageError(
            "The schema has no JSON Schema keyword, so anything would match it. Write it as "
            '{"type": "object", "properties": {"name": {"type": "string"}}}.'
        )


def mismatch(data: Any, schema: Schema) -> str | None:
    """Where and how the data breaks the schema, if it does."""
    # An empty registry, since the default one would fetch a remote $ref.
    error = best_match(_dialect(schema)(schema, registry=Registry()).iter_errors(data))
    if error is None:
        return None
    message = error.message
    if len(message) > _MAX_MESSAGE_LENGTH:
        message = f"{message[: _MAX_MESSAGE_LENGTH // 2]}…{message[-_MAX_MESSAGE_LENGTH // 2 :]}"
    return f"at {error.json_path}: {message}"


def partial_schema(schema: Schema) -> Schema:
    """The schema for one part of a page, which cannot be made to hold everything."""
    partial = copy.deepcopy(schema)
    for node in _subschemas(partial):
        for keyword in _WHOLE_PAGE_KEYWORDS:
            node.pop(keyword, None)
    return partial


def names_every_property(schema: Schema) -> bool:
    """Whether forbidding unnamed properties would lose nothing that the schema asks for."""
    return all(
        node.get("properties")
        and not node.get("additionalProperties")
        and set(node.get("required", ())) <= node["properties"].keys()
        and not node.keys() & {"patternProperties", "allOf", "anyOf", "oneOf", "$ref"}
        for node in _subschemas(schema)
        if _is_object(node)
    )


def strict_schema(schema: Schema) -> Schema | None:
    """The schema for OpenAI's strict mode, or None if that cannot express it."""
    if not names_every_property(schema):
        return None
    strict = copy.deepcopy(schema)
    for node in _subschemas(strict):
        if not node.keys() <= _STRICT_KEYWORDS or node.keys() <= _ANNOTATIONS:
            return None
        if _is_object(node):
            if set(node.get("required", ())) != node["properties"].keys():
                return None
            node["additionalProperties"] = False
    return strict


def definitions_as_defs(schema: Schema) -> Schema:
    """The schema with draft-07's `definitions` under the name that later drafts use."""
    if "definitions" not in schema or "$defs" in schema:
        return schema
    renamed = copy.deepcopy(schema)
    for node in _subschemas(renamed):
        if node.get("$ref", "").startswith("#/definitions/"):
            node["$ref"] = node["$ref"].replace("definitions", "$defs", 1)
    renamed["$defs"] = renamed.pop("definitions")
    return renamed


def dangling_reference(schema: Schema) -> str | None:
    """The first reference that points to nothing inside the schema, with its keyword."""
    resource = _resource(schema)
    return next(_dangling_references(resource, Registry().resolver_with_root(resource)), None)


def _is_object(node: Schema) -> bool:
    kind = node.get("type", ())
    return "properties" in node or "object" in kind


def _dialect(schema: Schema) -> type[Validator]:
    return validator_for(schema, default=Draft202012Validator)


def _resource(schema: Schema) -> Resource[Any]:
    return specification_with(schema.get("$schema", ""), DRAFT202012).create_resource(schema)


def _subschemas(schema: Schema) -> Iterator[Schema]:
    pending = [_resource(schema)]
    while pending:
        resource = pending.pop()
        if isinstance(resource.contents, dict):
            yield resource.contents
            pending += resource.subresources()


def _dangling_references(resource: Resource[Any], resolver: Any) -> Iterator[str]:
    if not isinstance(resource.contents, dict):
        return
    for keyword in ("$ref", "$dynamicRef"):
        if (target := resource.contents.get(keyword)) is not None:
            try:
                resolver.lookup(target)
            except Unresolvable:
                yield f"{keyword} {target!r}"
    for child in resource.subresources():
        yield from _dangling_references(child, resolver.in_subresource(child))
