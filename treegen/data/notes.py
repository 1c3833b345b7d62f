"""Decisions of the reader that a user should hear of. They are values, and become English where they are shown."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable


class Note(ABC):
    """A subclass is a frozen dataclass of the facts."""

    @abstractmethod
    def __str__(self) -> str:
        """One line, which names the option that decides otherwise."""


def announce(notes: Iterable[Note | str]) -> None:
    """Pass on decisions that the user should hear of, through the logger `treegen`."""
    for note in notes:
        logging.getLogger("treegen").warning("%s", str(note))
