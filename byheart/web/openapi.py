"""The OpenAPI document, made from the routes' own types."""

from typing import Any, get_type_hints

import msgspec

from byheart import __version__
from byheart.web.routes import ROUTES, Route
from byheart.web.shapes import Problem


def types_of(route: Route) -> tuple[Any, Any]:
    hints = get_type_hints(route.handle)
    return hints["given"], hints["return"]


def has_body(route: Route) -> bool:
    return route.method in ("POST", "PATCH")


def document() -> dict[str, Any]:
    kinds = [Problem, *(kind for route in ROUTES for kind in types_of(route))]
    (problem, *schemas), components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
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
                "200": _json(result, "Done."),
                "default": _json(problem, "Refused, with the cause and the next step."),
            },
        }
        if has_body(route):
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
