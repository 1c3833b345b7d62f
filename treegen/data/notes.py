"""Decisions of the reader that a user should hear of. They are values, and become English where they are shown."""

from abc import ABC, abstractmethod


class Note(ABC):
    """A subclass is a frozen dataclass of the facts."""

    @abstractmethod
    def __str__(self) -> str:
        """One line, which names the option that decides otherwise."""
