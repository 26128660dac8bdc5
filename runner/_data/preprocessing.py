"""From a Dataset's features to a model's input: the Encoders that training rows call for."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from runner._data.blocks import map_blocks
from runner._data.dataset import Inputs
from runner._data.encoders.base import Encoder, Encoding, Output, TrainingRows
from runner._data.encoders.categories import Categories
from runner._data.encoders.derived import AgainstCategory, Arithmetic
from runner._data.encoders.many_values import Indicators, TargetStatistics
from runner._data.encoders.numbers import Calendar, Numbers
from runner._data.encoders.text import TextScore
from runner._data.schema import Schema
from runner._data.versions import expect, restoring
from runner._records import read_record, to_document

FORMAT = 2
# By the name under which each is stored, in the order of their outputs.
ENCODERS: dict[str, type[Encoder]] = {
    "numbers": Numbers,
    "categories": Categories,
    "calendar": Calendar,
    "target_statistics": TargetStatistics,
    "text": TextScore,
    "arithmetic": Arithmetic,
    "against_category": AgainstCategory,
    "indicators": Indicators,
}
_SPARSE_WIDTH = 300  # indicators, from which a model that can take a sparse matrix gets one
_MOST_LISTED = 500  # a longer array is stored packed


@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Encoders whose outputs stand side by side. With `is_sparse`, they form a sparse matrix.

    `step` is the user's own transformer, which follows them and gives `step_outputs`.
    """

    schema: Schema
    encoding: Encoding
    standardize: bool
    encoders: tuple[Encoder, ...] = ()
    is_sparse: bool = False
    step: Any = None
    step_outputs: tuple[Output, ...] = ()

    @cached_property
    def _layout(self) -> tuple[list[Output], list[slice | np.ndarray]]:
        """The Encoders' outputs in order, and the places of each one's among them."""
        by_encoder = [encoder.outputs(self.schema) for encoder in self.encoders]
        outputs = [output for own in by_encoder for output in own]
        order = np.arange(len(outputs))
        if self.encoding == "native":  # trees get the features in the table's order
            order = np.argsort(
                [np.inf if o.feature is None else o.feature for o in outputs], kind="stable"
            )
        places = np.split(np.argsort(order), np.cumsum([len(own) for own in by_encoder])[:-1])
        return [outputs[index] for index in order], list(map(_as_slice, places[: len(by_encoder)]))

    @property
    def outputs(self) -> Sequence[Output]:
        """What each column of the model's input is."""
        return self.step_outputs or self._layout[0]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The outputs' names, in the user's words."""
        return tuple(output.name for output in self.outputs)

    @cached_property
    def categorical(self) -> np.ndarray:
        """Which outputs hold category codes."""
        return np.array([output.labels is not None for output in self.outputs], bool)

    @cached_property
    def categories(self) -> tuple[tuple[str, ...], ...]:
        """For each output, the labels of its codes; () for a number."""
        return tuple(output.labels or () for output in self.outputs)

    def transform(self, inputs: Inputs, rows: np.ndarray | None = None) -> Any:
        """The model's input for the given rows, or for all of them."""
        if self.encoding in ("raw", "frame"):
            chosen = inputs if rows is None else inputs.take(rows)
            return chosen if self.encoding == "raw" else chosen.frame
        encoded = self.encode(inputs, rows, [None] * len(self.encoders))
        return encoded if self.step is None else self.step(encoded)

    def encode(
        self, inputs: Inputs, rows: np.ndarray | None, known: Sequence[np.ndarray | None]
    ) -> Any:
        """The Encoders' outputs. Where one's is `known`, that is taken."""
        features, texts = inputs.features, inputs.texts
        if features.shape[1] != len(self.schema.features):
            raise ValueError("The features are not those that the preprocessing was learned on.")
        if self.is_sparse:
            return self._sparse(Inputs(features if rows is None else features[rows], texts), known)
        outputs, places = self._layout
        out = np.empty((len(features if rows is None else rows), len(outputs)))

        def fill(part: slice) -> None:
            block = Inputs(
                features[part] if rows is None else features.take(rows[part], axis=0), texts
            )
            for encoder, own, values in zip(self.encoders, places, known, strict=True):
                if values is not None:
                    out[part, own] = values[part]
                elif encoder.is_sparse:
                    out[part, own] = encoder.transform(block).toarray()
                else:
                    out[part, own] = encoder.transform(block)

        map_blocks(fill, len(out), max(features.shape[1], len(outputs) // 4))
        return out

    def _sparse(self, inputs: Inputs, known: Sequence[np.ndarray | None]) -> Any:
        from scipy import sparse

        parts = []
        for encoder, values in zip(self.encoders, known, strict=True):
            encoded = encoder.transform_sparse(inputs) if values is None else values
            parts.append(sparse.csr_matrix(encoded))
        return sparse.hstack(parts, format="csr")

    def to_json(self) -> dict[str, Any]:
        """The stored form. The user's step is stored apart."""
        kinds = {kind: name for name, kind in ENCODERS.items()}
        encoders = [
            {"kind": kinds[type(e)], **{f.name: _packed(getattr(e, f.name)) for f in fields(e)}}  # type: ignore[arg-type]
            for e in self.encoders
        ]
        plain = {name: getattr(self, name) for name in ("encoding", "standardize", "is_sparse")}
        return {"format": FORMAT, **plain, "encoders": encoders}

    @classmethod
    def from_json(cls, stored: dict[str, Any], schema: Schema) -> "Preprocessor":
        """The Preprocessor of any format, checked against its Schema."""
        with restoring(stored, FORMAT, "preprocessing"):
            stored = _upgraded(stored)
            encoders = [
                read_record(
                    ENCODERS[document["kind"]], {k: _unpacked(v) for k, v in document.items()}
                )
                for document in stored["encoders"]
            ]
            encoding: Encoding = read_record(Encoding, stored["encoding"])  # type: ignore[arg-type]
            found = cls(
                schema, encoding, stored["standardize"], tuple(encoders), stored["is_sparse"]
            )
            expect(found.outputs or encoding in ("raw", "frame"), "it has no outputs")
        return found


def fit_transform(training: TrainingRows) -> tuple[Preprocessor, Any]:
    """The Preprocessor that the rows call for, and the model's input for those same rows."""
    dataset, rows = training.dataset, training.rows
    preprocessor = Preprocessor(dataset.schema, training.encoding, training.standardize)
    if training.encoding in ("raw", "frame"):
        return preprocessor, preprocessor.transform(dataset.inputs, rows)
    learned = [found for kind in ENCODERS.values() for found in kind.fit(training)]
    preprocessor = replace(preprocessor, encoders=tuple(found.encoder for found in learned))
    if training.takes_sparse and len(preprocessor.outputs) > _SPARSE_WIDTH:
        numbers = len(training.features("number"))
        if len(preprocessor.outputs) > _SPARSE_WIDTH + 4 * numbers:
            preprocessor = replace(preprocessor, is_sparse=True)
    known = [found.out_of_fold for found in learned]
    return preprocessor, preprocessor.encode(dataset.inputs, rows, known)


def _as_slice(places: np.ndarray) -> slice | np.ndarray:
    """A slice where they are consecutive, which is far quicker to write to."""
    if len(places) and (np.diff(places) == 1).all():
        return slice(int(places[0]), int(places[-1]) + 1)
    return places


def _packed(value: Any) -> Any:
    if not isinstance(value, np.ndarray) or value.size <= _MOST_LISTED:
        return to_document(value)
    kind = "<f8" if value.dtype.kind == "f" else "<i8"
    content = zlib.compress(value.astype(kind).tobytes(), 1)
    return {"dtype": kind, "packed": base64.b64encode(content).decode()}


def _unpacked(value: Any) -> Any:
    if not (isinstance(value, dict) and "packed" in value):
        return value
    return np.frombuffer(
        zlib.decompress(base64.b64decode(value["packed"])), value["dtype"]
    ).tolist()


def _upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had the numbers and the categories, and no other Encoder."""
    if stored["format"] > 1:
        return stored
    expect(
        isinstance(stored["coded"], list) and isinstance(stored["numbers"]["indices"], list),
        "a list is not one",
    )
    one_hot, encoders = stored["encoding"] == "onehot", []
    if stored["numbers"]["indices"]:
        how = {"fills": one_hot, "standardizes": stored["standardize"]}
        encoders.append({"kind": "numbers", **stored["numbers"], **how})
    if stored["coded"]:
        encoders.append({"kind": "categories", "columns": stored["coded"], "one_hot": one_hot})
    return {**stored, "encoders": encoders, "is_sparse": False}
