"""The exception for errors that are shown to users."""

from ssm_core.locales.translator import Message


class InputError(ValueError):
    """Raised for invalid input, with a message that names the cause and the remedy."""

    def __str__(self) -> str:
        """Return the message itself, so that a `Message` stays translatable in `str(error)`."""
        message = self.args[0] if len(self.args) == 1 else None
        return message if isinstance(message, str) else super().__str__()


class SelectionError(InputError):
    """Raised if the user must select columns or labels. `remedy` names the parameters to set."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return Message("input_errors.cause_and_remedy", cause=self.cause, remedy=self.remedy)
