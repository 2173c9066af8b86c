"""The options that every command takes, before or after its name."""

from typing import Any

import click


def _remember(ctx: click.Context, parameter: click.Parameter, value: bool) -> None:
    if value:
        ctx.meta[str(parameter.name)] = True


def _flag(*names: str, text: str | None) -> click.Option:
    return click.Option(
        names, is_flag=True, expose_value=False, is_eager=True, callback=_remember, help=text, hidden=text is None
    )


SHARED_OPTIONS = (
    _flag("--json", text="Print one JSON value."),
    _flag("-v", "--verbose", text="Show tracebacks."),
    _flag("--no-encryption", text=None),  # It matters once in a store's life, so only docs/data.md names it.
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
