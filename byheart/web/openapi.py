"""The OpenAPI document, made from the routes' own types."""

from typing import Any

import msgspec

from byheart import __version__
from byheart.web.replies import Problem, Written
from byheart.web.routes import ROUTES


def document() -> dict[str, Any]:
    kinds = [Problem, Written, *(kind for route in ROUTES for kind in route.types)]
    (problem, written, *schemas), components = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    paths: dict[str, dict[str, Any]] = {}
    for route, given, result in zip(ROUTES, schemas[::2], schemas[1::2], strict=True):
        shape = components[given["$ref"].rpartition("/")[2]]
        fields = {name: schema for name, schema in shape["properties"].items() if name != "id"}
        required = [name for name in shape["required"] if name != "id"]
        parameters = (
            [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}]
            if "{id}" in route.path
            else []
        )
        operation: dict[str, Any] = {
            "operationId": route.handle.__name__,
            "summary": route.handle.__doc__,
            "parameters": parameters,
            "responses": {
                "200": _json({"allOf": [result, written]} if route.writes else result, "Done."),
                "default": _json(problem, "Refused, with the cause and the next step."),
            },
        }
        if route.has_body:
            operation["requestBody"] = _json({"type": "object", "properties": fields, "required": required}, "")
        else:
            parameters += [
                {"name": name, "in": "query", "required": name in required, "schema": schema}
                for name, schema in fields.items()
            ]
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "byheart", "version": __version__},
        "paths": paths,
        "security": [{"token": []}],
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _json(schema: object, description: str) -> dict[str, object]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
