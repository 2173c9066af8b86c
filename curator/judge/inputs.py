"""What goes into the encoder. Training imports this too, so it needs nothing else."""

_LONGEST = 48


def bare(text: str) -> str:
    """Whether a writer ends with a full stop says nothing of what they mean."""
    return text.rstrip(".!。！ ")


def paired(older: list[int], newer: list[int]) -> tuple[list[int], list[int]]:
    """The ids, and a mark for each: 1 in the older and 3 in the newer, and one more if the other text has it too."""
    older, newer = (ids[:-1][:_LONGEST] + ids[-1:] for ids in (older, newer))
    marks = [1 + (token in newer) for token in older] + [3 + (token in older) for token in newer[1:]]
    return older + newer[1:], marks
