"""A repository or a folder, with all the places where it was met."""

from curator.model.record import Keyed


class Project(Keyed, frozen=True):
    """`paths` were registered by the user; `roots` and `remotes` were seen."""

    name: str
    paths: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    remotes: tuple[str, ...] = ()
    description: str = ""
    stack: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    trusted: bool = False
    # The names of projects that were merged into it, under which the archive still has passages.
    aliases: tuple[str, ...] = ()
    # By which a repository with no remote is known after it has moved.
    first_commit: str = ""

    @property
    def key(self) -> str:
        return self.name
