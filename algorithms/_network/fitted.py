"""Fitted networks: their predictions and their stored form. It needs numpy alone."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from algorithms._network.inputs import Inputs
from algorithms._network.layers import count_parameters, forward, layers_of, softmax
from algorithms._objectives import inverse_link

FORMAT = 2  # the arrays of format 1 have no `format` and no `log_link`
_BLOCK_ROWS = 512


@dataclass(frozen=True, eq=False)
class Networks:
    """Fitted networks, with a row of `parameters` each. `target_scale` is an offset and a unit."""

    inputs: Inputs
    sizes: np.ndarray
    parameters: np.ndarray
    target_scale: np.ndarray
    log_link: bool = False

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Numbers, or a probability for each class."""
        sizes, link = self.sizes.tolist(), "log" if self.log_link else "identity"
        # The sums are in float64, so that a row's answer does not depend on the other rows.
        networks = [layers_of(flat, sizes) for flat in self.parameters.astype(float)]
        total = np.zeros((len(X), sizes[-1]))
        for start in range(0, len(X), _BLOCK_ROWS):
            inputs = self.inputs.transform(X[start : start + _BLOCK_ROWS])
            for layers in networks:
                scores = forward(layers, inputs, np.float32)
                total[start : start + _BLOCK_ROWS] += (
                    inverse_link(link, scores) if sizes[-1] == 1 else softmax(scores)
                )
        total /= len(networks)
        mean, deviation = self.target_scale
        return total[:, 0] * deviation + mean if sizes[-1] == 1 else total

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the stored form."""
        own = {name: np.asarray(value) for name, value in vars(self).items() if name != "inputs"}
        return {"format": np.array(FORMAT), **vars(self.inputs), **own}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Read the stored form. Raises ValueError if it is damaged, or of a later format."""
        if (version := int(arrays.get("format", 1))) > FORMAT:
            raise ValueError(
                f"The stored networks have format {version}; this release reads 1 to {FORMAT}."
            )
        inputs = Inputs(*(arrays[field.name] for field in fields(Inputs)))
        sizes, parameters = arrays["sizes"], arrays["parameters"]
        if sizes[0] != inputs.width or parameters.shape[1:] != (count_parameters(sizes.tolist()),):
            raise ValueError("The networks' arrays do not belong together.")
        return cls(inputs, sizes, parameters, arrays["target_scale"], bool(arrays.get("log_link")))
