"""Whether a transcript looks as if its format has changed. The verdict is kept in its watermark, for `doctor`."""

from msgspec.structs import replace

from curator.model import Watermark
from pipelines.readers.kinds import Record

# A session that was opened and closed leaves less than this.
_SUSPICIOUS_BYTES = 64 << 10
# Agents add a kind of bookkeeping now and then. Prompts, replies or results that went missing are a larger share.
_MANY_UNKNOWN = 10
_LARGE_SHARE = 0.25
_NO_CONVERSATION = "no conversation was found in it"


class Tally:
    """Counts go on from the watermark's, since a session that is followed by the hooks comes a few lines at a time."""

    def __init__(self, mark: Watermark) -> None:
        self._records, self._unknown = mark.records, mark.unknown
        # Reading resumes at the last turns. Where that is not the start, there were some, or the file is in doubt.
        self._has_turns = mark.context > 0 and mark.doubt != _NO_CONVERSATION
        self._expects_turns = mark.doubt == _NO_CONVERSATION

    def note(self, record: Record | None, *, new: bool) -> None:
        """None stands for a line that gave a turn."""
        self._records += new
        self._unknown += new and record is Record.UNKNOWN
        self._has_turns |= record is None
        self._expects_turns |= record not in (None, Record.BOOKKEEPING)

    def into(self, mark: Watermark) -> Watermark:
        doubt = ""
        if not self._has_turns and (self._expects_turns or mark.offset > _SUSPICIOUS_BYTES):
            doubt = _NO_CONVERSATION
        elif self._unknown >= max(_MANY_UNKNOWN, _LARGE_SHARE * self._records):
            doubt = f"{self._unknown:,} of its {self._records:,} records were not understood"
        return replace(mark, records=self._records, unknown=self._unknown, doubt=doubt)
