"""What the store itself has to remember."""

from curator.model.record import Keyed

# A setting's name may be one of these and an id.
IMPORTED = "import:"  # The run put passages into the archive, under that origin.
UNDONE = "undone:"  # The run was undone, by the run that is its value.
DECLINED = "declined:"  # The offer was turned down in review.
OFF_RECORD = "off-record:"  # Nothing is kept of the session.
ERASED_SOURCE = "erased:"  # The turn or the passage is not read again.


class Setting(Keyed, frozen=True):
    name: str
    value: str

    @property
    def key(self) -> str:
        return self.name
