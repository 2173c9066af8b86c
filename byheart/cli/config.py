"""config and completion."""

import json
from collections.abc import Iterator

import click
from click.shell_completion import get_completion_class

from byheart import config_file
from byheart.cli.command import Command, Group
from byheart.cli.output import show
from curator.home import Home


@click.group("config", cls=Group, invoke_without_command=True)
@click.pass_context
def config_command(ctx: click.Context) -> None:
    """Show or change the settings in the home's config.toml."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show_settings)


@config_command.command("show")
def show_settings() -> None:
    """Show every setting in force."""
    show(_settings(), _assignments)


@config_command.command()
@click.argument("key")
def get(key: str) -> None:
    """Show one setting, such as judge.name."""
    show(
        _settings()[config_file.check_key(key)], lambda value: [value if isinstance(value, str) else json.dumps(value)]
    )


@config_command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    """Change one setting. The file's comments are kept."""
    _assign(key, value)


@config_command.command()
@click.argument("key")
def unset(key: str) -> None:
    """Put a setting's default back."""
    _assign(key, None)


@config_command.command()
def path() -> None:
    """Show where the file is."""
    show(str(Home.from_environment().config), lambda text: [text])


@click.command("completion", cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print the completion script. In ~/.bashrc: eval "$(byheart completion bash)"."""
    completion = get_completion_class(shell)
    assert completion is not None
    show(completion(ctx.find_root().command, {}, "byheart", "_BYHEART_COMPLETE").source(), lambda script: [script])


def _assign(key: str, value: str | None) -> None:
    home, key = Home.from_environment(), config_file.check_key(key)
    home.prepare()
    config_file.assign(home.config, key, value)
    show({key: _settings()[key]}, _assignments)


def _settings() -> dict[str, object]:
    return config_file.settings(config_file.load(Home.from_environment().config))


def _assignments(settings: dict[str, object]) -> Iterator[str]:
    return (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in settings.items())
