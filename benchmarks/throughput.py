"""Curation's speed and memory on real text: python -m benchmarks.throughput CLAUDE_PROJECTS_FOLDER [MEGABYTES]."""

import sys
import time

import msgspec

from benchmarks.measuring import cost, scratch
from benchmarks.real_text import repeat
from curator.model.turns import Excerpt
from pipelines.curate.gather import gather
from pipelines.curate.stretches import stretches
from pipelines.readers.claude import _Line
from pipelines.readers.discovery import named
from tests.support.workload import write_history


def decode(transcripts):
    decoder = msgspec.json.Decoder(_Line)
    for transcript in transcripts:
        with open(transcript.path, "rb", buffering=1 << 20) as file:
            for line in file:
                decoder.decode(line)


def read_and_gather(transcripts):
    for transcript in transcripts:
        for stretch in stretches(transcript, None):
            gather(Excerpt(stretch.turns, stretch.start, None, stretch.source))


def main(source, megabytes=100):
    """The floors, the index and the idle runs are measured at the default size only."""
    with scratch() as box:
        size = repeat(source, box.root / ".claude/projects", megabytes)
        transcripts = list(named([box.root / ".claude/projects"]))
        for step in (decode, read_and_gather) if megabytes == 100 else ():
            start = time.process_time()
            step(transcripts)
            print(f"{step.__name__}: {size / (time.process_time() - start):.0f} MB a CPU second")
        job = cost(box, "byheart", "curate", "--auto")
        print(
            f"curate, {size:.0f} MB: {size / job.cpu:.1f} MB a CPU second, {job.wall:.1f} s, peak {job.peak_mb:.0f} MB"
        )
        if megabytes != 100:
            return
        print(f"curate and index: {size / (job.cpu + cost(box, 'byheart', 'index').cpu):.1f} MB a CPU second")
        print(
            {
                part: f"{sum(p.stat().st_size for p in (box.home / part).rglob('*')) / 1e6:.1f} MB"
                for part in ("store", "cache")
            }
        )
    with scratch() as box:
        write_history(box.root / ".claude/projects", 2000, 2)
        cost(box, "byheart", "curate", "--auto")
        for command in (("curate", "--auto"), ("--help",)):
            print(
                f"{' '.join(command)}, 2,000 files, nothing new: {cost(box, 'byheart', *command).cpu:.2f} CPU seconds"
            )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
