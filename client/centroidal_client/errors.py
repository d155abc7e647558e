"""Errors, each with a stable `code` to act on."""


class CentroidalError(Exception):
    """`detail` names the cause and the remedy. `status` is the HTTP status, where the server refused a request."""

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(code, detail, status)
        self.code, self.detail, self.status = code, detail, status

    def __str__(self) -> str:
        return f"{self.detail} [{self.code}]"


class JobFailed(CentroidalError):
    """The job ended as failed, with its own code, or was canceled, with the code `canceled`."""


class Unreachable(CentroidalError, ConnectionError):
    """No try got a whole answer. The code is `unreachable`."""


class WaitTimeout(CentroidalError, TimeoutError):
    """The job had not ended in time. The code is `timeout`."""
