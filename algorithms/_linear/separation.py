"""Recognising, as a fit at C=0 goes along, that it has no finite optimum."""

from algorithms._linear.loss import Loss, Point

FLAT = 1e-10  # once the loss falls by less, a finite optimum leaves no margin far to go


class SeparationWatch:
    """Watches a fit's steps for the sign that a plane separates the classes."""

    def __init__(self, loss: Loss) -> None:
        self._loss = loss
        self._flat_from: Point | None = None

    def observe(self, before: Point, after: Point) -> None:
        if self._flat_from is None or self._flat_from.loss - after.loss > 100 * FLAT:
            self._flat_from = after if before.loss - after.loss < FLAT else None

    def is_complete(self, point: Point) -> bool:
        """Every row is on its own side, so scaling the parameters up would always help."""
        return bool(self._loss.margins(point.theta).min() > 0)

    def is_partial(self, point: Point) -> bool:
        """Some rows were still running away from the boundary after the loss had levelled off."""
        if self._flat_from is None:
            return False
        drift = self._loss.margins(point.theta) - self._loss.margins(self._flat_from.theta)
        return bool(drift.max() > 1)
