class Refusal(Exception):
    """Something that cannot be done, said in words for whoever asked.

    The API answers with `status`, a command prints the message, and a job fails with it as the reason.
    """

    def __init__(self, message: str, *, code: str = "refused", status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
