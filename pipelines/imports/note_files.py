"""Which files of a folder are notes. It is light, so that a run with nothing new is quick."""

from pathlib import Path

CODEX_FILES = ("MEMORY.md", "memory_summary.md")


def files_in(folder: Path) -> list[Path]:
    """Codex's other files are the drafts of its two, and VibeDoc's MEMORY.md is a handoff."""
    files = sorted(path for path in folder.glob("*.[mM][dD]") if path.is_file())
    if any(path.name in ("memory_summary.md", "raw_memories.md") for path in files):
        return [path for path in files if path.name in CODEX_FILES]
    if (folder / "entries").is_dir():
        return [path for path in files if path.name.upper() != "MEMORY.MD"]
    return files
