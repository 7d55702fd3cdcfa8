"""What the tool's exit status and messages become."""


class Error(Exception):
    """The tool failed, as on a file that is no trace. The text is its own message."""


class ToolError(Error):
    """The tool is missing, or was killed. That says nothing about the trace."""


class UsageError(Error, ValueError):
    """An option is wrong, or names what the trace does not have."""


class DamagedTraceError(Error):
    """Part of a trace cannot be read. With `allow_damaged=True` the rest is returned, with a warning."""


class TraceWarning(UserWarning):
    """A remark of the tool on a result."""


class LossWarning(TraceWarning):
    """Events are missing from the trace."""
