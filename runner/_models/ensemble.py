"""The ensemble: a weighted mean of other Candidates, each with its own preparation."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from runner._data.target_scale import TargetScale
from runner._digest import digest
from runner._io.options import Task
from runner._models.arrays import pack, unpack
from runner._models.base import Model, Note, Predictor, Settings, Trust
from runner._models.candidate import Candidate
from runner._postfit.decision import DecisionRule
from runner._postfit.ensemble import weighted_mean
from runner._predictions import Predictions
from runner._records import read_record, to_document

if TYPE_CHECKING:
    from runner._data.encoders.base import Encoding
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

    def view(self, inputs: Any) -> Any:
        """The ensemble's Inputs as the member takes them."""
        if len(self.columns) == inputs.features.shape[1]:
            return inputs
        return replace(inputs, features=inputs.features[:, self.columns])


@dataclass
class EnsemblePredictor(Predictor):
    """The trained members, each with its weight."""

    members: Sequence[tuple[_MemberRecord, Fitted]]

    def __post_init__(self) -> None:
        warnings = (text for _, fitted in self.members for text in fitted.predictor.warnings)
        self.warnings = tuple(dict.fromkeys(warnings))

    def predict(self, features: Any, threads: int) -> Predictions:
        by_member = [
            fitted.predict(record.view(features), threads) for record, fitted in self.members
        ]
        return weighted_mean(by_member, [record.weight for record, _ in self.members])

    def to_bytes(self) -> bytes:
        parts = [json.dumps(to_document([record for record, _ in self.members])).encode()]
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
    keeps_monotone = True

    @classmethod
    def of(cls, members: Sequence[tuple[Candidate, float]]) -> Ensemble:
        key = digest([[candidate.identity, weight] for candidate, weight in members])
        return cls(NAME, key, members)

    @property
    def encoding(self) -> Encoding:
        return "raw"

    def code_versions(self) -> Mapping[str, str]:
        return {k: v for member, _ in self.members for k, v in member.model.code_versions().items()}

    def classes(self) -> Mapping[str, str]:
        return {k: v for member, _ in self.members for k, v in member.model.classes().items()}

    def packages(self, settings: Settings) -> tuple[str, ...]:
        return tuple(
            sorted(
                {p for member, _ in self.members for p in member.model.packages(member.settings)}
            )
        )

    def local_code(self, settings: Settings) -> Mapping[str, bytes]:
        files = (member.model.local_code(member.settings) for member, _ in self.members)
        return {name: source for each in files for name, source in each.items()}

    @property
    def needs_serial_blas(self) -> bool:
        return any(candidate.model.needs_serial_blas for candidate, _ in self.members)

    def takes_weights(self, settings: Settings, task: Task) -> bool:
        return True

    def prepare(self, note: Note) -> None:
        for model in {candidate.model for candidate, _ in self.members}:
            model.prepare(note)

    def fit(self, grid: Sequence[Settings], training: Training) -> list[Predictor]:
        from runner._data.dataset import Dataset
        from runner._models.fitted import fit_candidate

        rows, schema, inputs = np.arange(len(training.target)), training.schema, training.features
        dataset = Dataset(
            NAME, inputs.features, training.target, schema, rows, training.row_info, inputs.texts
        )
        at_once = min(training.threads, len(self.members))

        def fit_member(member: tuple[Candidate, float]) -> tuple[_MemberRecord, Fitted]:
            candidate, weight = member
            view = candidate.preparation.view(dataset)
            fitted = fit_candidate(
                view, rows, candidate, training.seed, training.threads // at_once
            )
            kept = {feature.name for feature in view.schema.features}
            columns = [
                index for index, feature in enumerate(schema.features) if feature.name in kept
            ]
            # The ensemble's own Schema has what new rows are held against.
            bare = replace(
                view.schema, features=tuple(replace(f, typical=()) for f in view.schema.features)
            )
            stored = bare.to_json(), fitted.preprocessor.to_json()
            return _MemberRecord(
                weight, columns, candidate.model.content, *stored, fitted.scale
            ), fitted

        with ThreadPoolExecutor(at_once) as pool:
            return [EnsemblePredictor(list(pool.map(fit_member, self.members)))] * len(grid)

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
            view = Schema.from_json(record.schema)
            preprocessor = Preprocessor.from_json(record.preprocessor, view)
            predictor = reader_of(record.content).load(part, view, trust, note)
            fitted = Fitted(view, preprocessor, predictor, DecisionRule(), record.scale)
            members.append((record, fitted))
        return EnsemblePredictor(members)
