"""The ensemble: a weighted mean of other Candidates, each with its own preparation."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._data.target_scale import TargetScale
from runner._digest import digest
from runner._models.arrays import pack, unpack
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.candidate import Candidate, DecisionRule
from runner._predictions import Predictions
from runner._records import read_record, to_document

if TYPE_CHECKING:
    from runner._data.preprocessing import Encoding
    from runner._data.schema import Schema
    from runner._models.fitted import Fitted
    from runner._models.training import Training

NAME = "ensemble"


@dataclass(frozen=True)
class _MemberRecord:
    """What is stored of a member, beside its content. `columns` are the features that it reads."""

    weight: float
    columns: list[int]
    content: str
    schema: dict[str, Any]
    preprocessor: dict[str, Any]
    scale: TargetScale


@dataclass
class EnsemblePredictor(Predictor):
    members: Sequence[tuple[_MemberRecord, Fitted]]

    def __post_init__(self) -> None:
        said = (text for _, fitted in self.members for text in fitted.predictor.warnings)
        self.warnings = tuple(dict.fromkeys(said))

    def predict(self, features: np.ndarray, threads: int) -> Predictions:
        said = [fitted.predict(features[:, own.columns], threads) for own, fitted in self.members]
        return weighted_mean(said, [own.weight for own, _ in self.members])

    def to_bytes(self) -> bytes:
        parts = [json.dumps(to_document([own for own, _ in self.members])).encode()]
        parts += [fitted.predictor.to_bytes() for _, fitted in self.members]
        return pack({f"part_{i}": np.frombuffer(part, "uint8") for i, part in enumerate(parts)})


@dataclass(frozen=True)
class Ensemble(Model):
    """`members` are Candidates with their weights, and `key` is their digest."""

    key: str = ""
    members: Sequence[tuple[Candidate, float]] = field(default=(), compare=False, repr=False)

    kind = content = NAME
    scale_matters = False
    rank = 4
    tolerance = 1e-3  # as for a network, which may be a member
    title = "an ensemble"
    slow_to_predict = True

    @classmethod
    def of(cls, members: Sequence[tuple[Candidate, float]]) -> Ensemble:
        key = digest([[candidate.identity, weight] for candidate, weight in members])
        return cls(NAME, key, members)

    @property
    def encoding(self) -> Encoding:
        return "raw"

    def code_versions(self) -> Mapping[str, str]:
        return {k: v for own, _ in self.members for k, v in own.model.code_versions().items()}

    def classes(self) -> Mapping[str, str]:
        return {k: v for own, _ in self.members for k, v in own.model.classes().items()}

    def packages(self, settings: Settings) -> tuple[str, ...]:
        return tuple(
            sorted({p for own, _ in self.members for p in own.model.packages(own.settings)})
        )

    def local_code(self, settings: Settings) -> Mapping[str, bytes]:
        files = (own.model.local_code(own.settings) for own, _ in self.members)
        return {name: source for each in files for name, source in each.items()}

    @property
    def needs_serial_blas(self) -> bool:
        return any(candidate.model.needs_serial_blas for candidate, _ in self.members)

    def prepare(self, note: Note) -> None:
        for model in {candidate.model for candidate, _ in self.members}:
            model.prepare(note)

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        from runner._data.dataset import Dataset
        from runner._models.fitted import fit_candidate

        rows, schema = np.arange(len(training.target)), training.schema
        dataset = Dataset(NAME, training.features, training.target, schema, rows, training.row_info)
        members = []
        for candidate, weight in self.members:
            view = candidate.preparation.view(dataset)
            fitted = fit_candidate(view, rows, candidate, training.seed, training.threads)
            kept = set(view.schema.features)
            record = _MemberRecord(
                weight,
                [index for index, feature in enumerate(schema.features) if feature in kept],
                candidate.model.content,
                view.schema.to_json(),
                fitted.preprocessor.to_json(),
                fitted.scale,
            )
            members.append((record, fitted))
        return [EnsemblePredictor(members)] * len(grid)

    @classmethod
    def load(cls, content: bytes, schema: Schema, trust: Trust, note: Note) -> Predictor:
        from runner._data.preprocessing import Preprocessor
        from runner._data.schema import Schema
        from runner._models.fitted import Fitted
        from runner._models.table import reader_of

        described, *parts = (array.tobytes() for array in unpack(content).values())
        members = []
        for document, part in zip(json.loads(described), parts, strict=True):
            record = read_record(_MemberRecord, document)
            own = Schema.from_json(record.schema)
            preprocessor = Preprocessor.from_json(record.preprocessor, own)
            predictor = reader_of(record.content).load(part, own, trust, note)
            fitted = Fitted(own, preprocessor, predictor, DecisionRule(), record.scale)
            members.append((record, fitted))
        return EnsemblePredictor(members)


def weighted_mean(said: Sequence[Predictions], weights: Sequence[float]) -> Predictions:
    """Of the probabilities or, in regression, of the values."""
    outputs = (own.values if own.probabilities is None else own.probabilities for own in said)
    mean = np.asarray(sum(weight * own for weight, own in zip(weights, outputs, strict=True)))
    return Predictions(mean) if mean.ndim == 1 else Predictions.from_probabilities(mean)
