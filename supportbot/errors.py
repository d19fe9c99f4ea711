class UserError(Exception):
    """Something that the person at the keyboard can mend. The message is one line and says how."""


class NotFound(UserError):
    pass


class WrongState(UserError):
    pass
