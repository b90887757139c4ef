class FreerunError(ValueError):
    """A mistake that the user can mend. The message names the cause and what to do."""


class Cancelled(Exception):
    """Raised inside a job whose `Progress` was cancelled."""
