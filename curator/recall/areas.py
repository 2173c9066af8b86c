"""The part of a repository that work is in, such as one package of a monorepo, and the memories about it."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from curator.language.workflow import moments_of_habit
from curator.model import Memory
from curator.recall.scope import Visibility
from curator.repository import find_repository
from curator.store.state import State

_MANIFEST = re.compile(
    r"package\.json|deno\.json|pyproject\.toml|setup\.py|go\.mod|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|Gemfile"
    r"|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|.*\.csproj"
)
_HOLD_PACKAGES = frozenset("packages apps services libs crates modules plugins projects".split())
_PATH = re.compile(r"(?<![\w/:.@-])(?:\./)?((?:[\w.@-]+/)+(?:[\w.@-]*\w)?)")
# As bare words these seldom mean the folder.
_COMMON_NAMES = frozenset(
    """api app web www core ui common shared util utils lib server client docs src test tests cli config scripts tools
    types db data main base site example examples""".split()
)
_MOST_PATHS = 8
_MOST_PACKAGES = 200
# Past the brief, a session is given no more about one area unless a prompt asks for it.
MOST_FOR_AN_AREA = 8


@dataclass(frozen=True)
class Area:
    """`folder` and the `package` around it, if there is one, are below the checkout."""

    folder: str
    package: str

    @property
    def name(self) -> str:
        return self.package or self.folder

    def memories(self, state: State, visible: Visibility) -> list[Memory]:
        """Those that name it, or that were said only there."""

        def about_it(_: Mapping[str, Memory]) -> list[Memory]:
            own = (memory for memory in visible.recalled(state) if memory.project and not memory.stale)
            return [memory for memory in own if self.is_the_place_of(memory)]

        return state.derive(Memory, about_it, (visible, self))

    def is_the_place_of(self, memory: Memory) -> bool:
        return self._is_named(memory.text) or self._was_said_here(memory)

    def _is_named(self, text: str) -> bool:
        for path in (path.rstrip("/") for path in (_PATH.findall(text) if "/" in text else ())):
            # A top folder such as src/ may be the whole project.
            is_around = f"{self.folder}/".startswith(f"{path}/") and "/" in path
            if is_around or (self.package and f"{path}/".startswith(f"{self.package}/")):
                return True
        name = self.package.rpartition("/")[2].lower()
        if not name or name not in text.lower():
            return False
        word = rf"(?<![\w./-]){re.escape(name)}(?![\w/-]|\.\w)"
        as_a_place = (
            rf"(?:\b(?:in|inside|under|within|for) (?:the )?|`){word}(?=[`,.:;]| (?:we|use|always|never|do)\b|$)"
            rf"|{word}`? (?:package|service|app|crate|module|library|workspace|folder|directory|project|code)\b"
            rf"|@[\w-]+/{re.escape(name)}(?![\w-])"
        )
        as_a_noun = rf"(?<!always )(?<!never )(?<!n't )(?<!must )(?<!should ){word}(?! (?:for|the|an?|it|all|any)\b)"
        return bool(re.search(as_a_place if name in _COMMON_NAMES else f"{as_a_noun}|{as_a_place}", text, re.I))

    def _was_said_here(self, memory: Memory) -> bool:
        """A habit such as "make a branch first" is about the whole repository wherever it was said."""
        if not (self.package and memory.receipts):
            return False
        is_from_here = all(f"/{self.package}/" in f"{receipt.folder}/" for receipt in memory.receipts)
        return is_from_here and not moments_of_habit(memory.text)


def areas_at(folder: str, paths: Iterable[str] = (".",)) -> list[Area]:
    """Of those paths that are within the folder's checkout. A file need not exist yet."""
    found: list[Area | None] = []
    with suppress(OSError, ValueError):
        if repository := find_repository(Path(os.path.realpath(folder))):
            wanted = list(dict.fromkeys(paths))[:_MOST_PATHS]
            found = [_area(repository.checkout, Path(os.path.realpath(Path(folder, path)))) for path in wanted]
    return list(dict.fromkeys(filter(None, found)))


def packages_around(folder: str) -> list[Area]:
    """Those of the folder's checkout that are in the usual places."""
    with suppress(OSError, ValueError):
        if repository := find_repository(Path(os.path.realpath(folder))):
            top = repository.checkout
            paths = [path for place in (".", *sorted(_HOLD_PACKAGES)) for path in sorted(top.glob(f"{place}/*/"))]
            below = (PurePosixPath(path.relative_to(top)) for path in paths[:_MOST_PACKAGES])
            return [Area(str(path), str(path)) for path in below if _is_a_package(top, path)]
    return []


def paths_in(text: str) -> list[str]:
    return re.findall(r"(?<![\w/:.-])@?((?:\.{0,2}/)?(?:[\w.-]+/)+[\w.-]*)", text)


def _area(checkout: Path, path: Path) -> Area | None:
    folder = path if os.path.isdir(path) else path.parent
    if checkout not in folder.parents:
        return None
    below = PurePosixPath(folder.relative_to(checkout))
    if not os.path.isdir(checkout / below.parts[0]):
        return None
    packages = (str(around) for around in (below, *below.parents[:-1]) if _is_a_package(checkout, around))
    return Area(str(below), next(packages, ""))


def _is_a_package(checkout: Path, folder: PurePosixPath) -> bool:
    if len(folder.parts) == 2 and folder.parts[0] in _HOLD_PACKAGES:
        return True
    return os.path.isdir(checkout / folder) and any(map(_MANIFEST.fullmatch, os.listdir(checkout / folder)))
