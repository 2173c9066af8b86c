"""The HTTP routes. Each parses, calls the function that the CLI calls, and returns its result."""

from byheart.web.routes import changing, finding, giving, keeping, reviewing, work

_PARTS = (changing, finding, giving, keeping, reviewing, work)
# The first that fits is taken, and /memory/{id} fits nearly all.
ROUTES = sorted(
    (route for part in _PARTS for route in part.route), key=lambda route: route.path.split("/")[2:3] == ["{id}"]
)
