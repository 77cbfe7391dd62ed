"""The exception that the CLI, the REST API and the Python API report."""


class ClassificoogleError(Exception):
    """A failure with a stable `code` for programs and a `message` that says what to do next.

    The codes are listed in docs/errors.md. A message names a choice as in "option `url_column`",
    which the command line shows as a flag, and the web pages' wording.js as a control.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message

    def to_dict(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


class StoreError(ClassificoogleError):
    """A failure of the place where pages or models are kept, whatever they hold."""
