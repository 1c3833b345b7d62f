"""How the scores of an ensemble become its probabilities, or its number."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from treegen._util.arrays import Floats

LinkName = Literal["identity", "logistic", "softmax", "exp"]
LINK_NAMES: tuple[LinkName, ...] = get_args(LinkName)

#: How far generated code may be from the model where both call `exp`. For a number above 1, it is a share of that.
EXP_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Link:
    """The inverse link function, of `slope` times a score plus that score's offset. All of them rise with the score.

    There are no `offsets`, or one for each score. For classes they change the probabilities, but not the answer.
    """

    name: LinkName = "identity"
    slope: float = 1.0
    offsets: tuple[float, ...] = ()

    @property
    def uses_exp(self) -> bool:
        return self.name != "identity"

    @property
    def even_score(self) -> float:
        """Above this, the one score of two classes gives the second."""
        return 0.0 if self.uses_exp else 0.5

    def apply(self, scores: Floats) -> Floats:
        """The figure for each of the scores, which have a row for each example."""
        scaled = self.slope * scores + self.offsets if self.offsets else self.slope * scores
        with np.errstate(over="ignore"):
            match self.name:
                case "logistic":
                    return np.asarray(1 / (1 + np.exp(-scaled)))
                case "exp":
                    return np.asarray(np.exp(scaled))
                case "softmax":
                    powers = np.exp(scaled - scaled.max(axis=1, keepdims=True))
                    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
        return np.asarray(scaled)
