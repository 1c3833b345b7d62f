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
    """The inverse link function. `logistic` is 1 / (1 + exp(-`slope` * score)). All of them rise with the score."""

    name: LinkName = "identity"
    slope: float = 1.0

    @property
    def uses_exp(self) -> bool:
        return self.name != "identity"

    @property
    def even_score(self) -> float:
        """The score at which two classes are equally likely."""
        return 0.0 if self.uses_exp else 0.5

    def apply(self, scores: Floats) -> Floats:
        """The figure for each of the scores, which have a row for each example."""
        with np.errstate(over="ignore"):
            match self.name:
                case "logistic":
                    return np.asarray(1 / (1 + np.exp(-self.slope * scores)))
                case "exp":
                    return np.exp(scores)
                case "softmax":
                    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
                    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
        return scores
