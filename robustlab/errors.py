"""The two ways in which work ends early without being a bug."""


class RobustLabError(Exception):
    """A problem that the user can mend. The message names the cause and, if known, the remedy."""


class Cancelled(Exception):
    """The user asked for the work to stop."""
