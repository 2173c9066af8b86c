"""What goes into the encoder and what comes out. Training imports this too, so it needs nothing else."""

from collections.abc import Sequence

MAX_TOKENS = 128
_LONGEST_OF_A_PAIR = 56

HEADS = ("lasts", "stated", "habit", "must", "everywhere", "withdraws", "joins", "clear")
CATEGORIES = "pdec"
RELATIONS = ("both", "same", "replaces")
# Where each stands among a token's scores. The kinds of habit come last.
SCORES = slice(len(HEADS))
CATEGORY = slice(SCORES.stop, SCORES.stop + len(CATEGORIES))
RELATION = slice(CATEGORY.stop, CATEGORY.stop + len(RELATIONS))
KINDS = slice(RELATION.stop, None)


def bare(pieces: Sequence[str]) -> list[str]:
    """Whether a writer ends with a full stop says nothing of what they mean, but a line's end does."""
    *others, last = pieces
    return [piece.replace("’", "'").replace("\n", " ¶ ") for piece in (*others, last.rstrip(".!。！ \n"))]


def joined(pieces: Sequence[Sequence[int]]) -> tuple[list[int], list[slice]]:
    """The ids of pieces that were tokenized one by one, as one text, and where each stands.

    Long ones lose their ends.
    """
    room = max(n for n in range(1, MAX_TOKENS) if n == 1 or sum(min(n, len(p) - 2) for p in pieces) <= MAX_TOKENS - 2)
    ids, places = [pieces[0][0]], []
    for piece in pieces:
        start = len(ids)
        ids += piece[1:-1][:room]
        places.append(slice(start, max(len(ids), start + 1)))
    return [*ids, pieces[0][-1]], places


def paired(older: Sequence[int], newer: Sequence[int]) -> tuple[list[int], list[int]]:
    """The ids, and a mark for each: 1 in the older and 3 in the newer, and one more if the other text has it too."""
    older, newer = ([*ids[:-1][:_LONGEST_OF_A_PAIR], ids[-1]] for ids in (older, newer))
    marks = [1 + (token in newer) for token in older] + [3 + (token in older) for token in newer[1:]]
    return [*older, *newer[1:]], marks
