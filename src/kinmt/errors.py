"""The one exception that users are meant to see."""


class KinmtError(ValueError):
    """A fault in the user's input. Its message names the cause and the remedy, so it needs no traceback."""
