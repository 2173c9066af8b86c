"""The options that every command takes, before or after its name."""

from typing import Any

import click


def _remember(ctx: click.Context, parameter: click.Parameter, value: bool) -> None:
    if value:
        ctx.meta[str(parameter.name)] = True


SHARED_OPTIONS = tuple(
    click.Option(names, is_flag=True, expose_value=False, is_eager=True, callback=_remember, help=text)
    for names, text in (
        (["--json"], "Print one JSON value."),
        (["-v", "--verbose"], "Show tracebacks."),
        (["--no-encryption"], "Make a new store plain, whatever the config says."),
    )
)


class Command(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += SHARED_OPTIONS

    def invoke(self, ctx: click.Context) -> Any:
        from curator.language.text import well_formed

        # An argument that is not UTF-8 arrives with lone surrogates.
        ctx.params = {name: well_formed(v) if isinstance(v, str) else v for name, v in ctx.params.items()}
        return super().invoke(ctx)


class Group(click.Group):
    command_class = Command

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += SHARED_OPTIONS
