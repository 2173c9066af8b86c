"""What any programmer knows about words: which say little, which exclude each other, and which mean the same."""

from curator.language.terms import content_terms, terms

_GENERIC = content_terms(
    """add use using used make run get set put go going goes keep need want like work new old change update fix write
    create remove delete check look find show see try give take let know think thing stuff way one two first last next
    code file files project repo repository codebase app function method class line value name type data user page
    call time good bad right wrong much many more most less before after instead rather must anything everything
    something nothing through without within because unless until while since back around well even actually start
    stop say said tell ask help mean sure every decided decision prefer remember note rule general whatever fail works
    passes running lives live service please list read open move part place case kind sort lot bit longer anymore
    forward future doing done whole real fine ones onto per via etc else ahead explain default 2 1"""
)

# Tools or values of which a project has one at a time.
_RIVALS = """
    npm pnpm yarn bun | pip uv poetry pipenv conda pdm | jest vitest mocha jasmine | pytest unittest nose
    | cypress playwright selenium puppeteer | webpack vite rollup parcel esbuild | black ruff flake8 pylint yapf
    | eslint biome | prettier biome | mypy pyright | maven gradle mvn bazel | docker podman | terraform pulumi tofu
    | postgres postgresql mysql sqlite mongodb mariadb dynamodb | redux zustand mobx jotai recoil
    | react vue svelte angular
    | flask django fastapi | express fastify koa hono | prisma drizzle sequelize typeorm knex | axios ky | httpx aiohttp
    | moment dayjs luxon | tailwind bootstrap sass | aws gcp azure heroku vercel netlify | kafka rabbitmq sqs nats
    | jenkins circleci travis buildkite | sendgrid postmark mailgun ses resend | stripe paddle adyen braintree
    | datadog grafana honeycomb | jira linear trello asana | tabs spaces | squash rebase | british american
    | graphql grpc | main master develop trunk | camel snake kebab pascal | single double
    | monday tuesday wednesday thursday friday saturday sunday"""
# Things of which a project has several at once, each with rules of its own.
_SIBLINGS = """
    staging production dev sandbox qa | frontend backend | web mobile desktop | ios android
    | linux windows macos | unit integration e2e smoke
    | python typescript javascript rust golang java kotlin swift ruby sql yaml css bash markdown | public internal
    | upload download | free paid enterprise | primary replica | client server | eu asia"""
_SAME = """
    production prod | database db | postgres postgresql | kubernetes k8s kubectl | config configuration settings
    | repo repository | docs documentation docstring | dependency deps package library | auth authentication login
    | typescript ts tsx | javascript js | python py | env environment | deploy deployment ship release rollout publish
    | spelling wording copy prose | timestamp datetime timezone utc date | money price amount currency cents
    | migration schema column | endpoint route api | log logging logger print | css styling style tailwind
    | test spec pytest jest vitest | pr merge | secret credential password token | install npm pnpm yarn pip uv poetry
    | answer reply response | error exception | queue job worker | image picture photo | email mail
    | translation i18n locale"""


def _groups(table: str) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for row in table.split("|"):
        group = frozenset(parts[0] for word in row.split() if len(parts := terms(word)) == 1)
        for term in group:
            found[term] = found.get(term, frozenset()) | group - {term}
    return found


_rivals, _siblings, _same = _groups(_RIVALS), _groups(_SIBLINGS), _groups(_SAME)


def specific(found: set[str] | frozenset[str]) -> set[str]:
    """Without the terms that turn up in any talk about code."""
    return set(found - _GENERIC)


def rivals_of(term: str) -> frozenset[str]:
    return (
        _rivals.get(term, frozenset()) - kin_of(term) if term.startswith("postgr") else _rivals.get(term, frozenset())
    )


def siblings_of(term: str) -> frozenset[str]:
    return _siblings.get("product" if term == "prod" else term, frozenset())


def kin_of(term: str) -> frozenset[str]:
    return _same.get(term, frozenset())
