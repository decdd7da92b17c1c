"""Ways in which inputs move with time. Each can bring rows into the newest source's frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, avg_pool2d, grid_sample, pad

from .flows import KINDS, REACH, Flow
from .history import History

MAX_COLUMNS = 32  # that a flow may mix
DIRECTIONS = 12  # in which a wider table may flow
JITTER = 1e-3  # added to each variance, so that no covariance is singular
SIGNIFICANT = 3.0  # standard errors
LARGEST = 1e4  # that a moved value may be
OFF_THE_IMAGE = -2.0  # a coordinate; the image spans -1 to 1


class Motion:
    """None at all. `maps` has a row for each time; `move` takes one for each row, or for all."""

    def maps(self, times: Tensor) -> Tensor:
        return times[:, None]

    def move(self, x: Tensor, maps: Tensor) -> Tensor:
        return x

    def describe(self) -> str:
        return ""

    def at(self, x: Tensor, time: float) -> Tensor:
        return self.move(x, self.maps(torch.tensor([time], dtype=torch.float64)).to(x))

    def trace(self, points: Tensor, time: float) -> Tensor:
        """As `at`, for points of the space that moves."""
        return self.at(points, time)


def _slopes(values: Tensor, time: Tensor, weights: Tensor) -> Tensor:
    """Of domains × classes × columns on time, with a level for each class; 0 within the noise."""

    def centred(each: Tensor) -> Tensor:
        return each - (weights * each).sum(0) / weights.sum(0).clamp_min(1e-9)

    values, time = centred(values), centred(time.expand_as(values))
    spread = (weights * time**2).sum((0, 1)).clamp_min(1e-12)
    slopes = (weights * time * values).sum((0, 1)) / spread
    # The classes of a domain stray together, so each domain counts as one observation.
    errors = (weights * time * (values - slopes * time)).sum(1).norm(dim=0) / spread
    return slopes * (slopes.abs() > SIGNIFICANT * errors)


@dataclass(frozen=True)
class Trends(Motion):
    """Each column's location and log-scale move along straight lines."""

    centre: Tensor
    velocity: Tensor
    growth: Tensor
    now: float
    span: float

    @classmethod
    def fit(cls, history: History, weights: Tensor) -> Self:
        centre, count = history.x[-1].double().mean(0), history.sampled()[..., None]
        x = [rows - centre for rows in history.x]
        means = history.class_sums(x) / count.clamp_min(1)
        scatter = history.class_sums([rows**2 for rows in x]) - count * means**2
        deviations = (scatter / (count - 1).clamp_min(1) + JITTER).log() / 2
        age, weights = (history.times - history.times[-1])[:, None, None], weights[:, None, None]
        moves = history.continuous_columns()
        growth = moves * _slopes(deviations, age, weights * count * (count >= 5))
        shrink = (-growth * age).exp()
        velocity = moves * _slopes(means * shrink, age * shrink, weights * count)
        return cls(centre, velocity, growth, float(history.times[-1]), -float(age[0]))

    def maps(self, times: Tensor) -> Tensor:
        age = (times[:, None] - self.now).clamp(-(1 + REACH) * self.span, REACH * self.span)
        scale = (-self.growth * age).exp()
        return torch.stack([scale, self.centre - scale * (self.centre + self.velocity * age)], 1)

    def move(self, x: Tensor, maps: Tensor) -> Tensor:
        return (x * maps[:, 0] + maps[:, 1]).nan_to_num().clamp(-LARGEST, LARGEST)

    def describe(self) -> str:
        return (
            f"trends in the location of {self.velocity.count_nonzero()} and the scale of "
            f"{self.growth.count_nonzero()} of {len(self.centre)} columns, "
            f"{self.velocity.norm():.2g} a period"
        )


class TableEvidence:
    """Each class as a Gaussian, in the directions along which the classes' means move the most."""

    kinds: Sequence[str] = tuple(KINDS)

    def __init__(self, history: History, n_fitted: int) -> None:
        self.times, self._count = history.times, history.sampled()
        self._basis = self._moving_directions(history[:n_fitted])
        self.size = self._basis.shape[1]
        newest = history.x[n_fitted - 1].double()
        self._centre = newest.mean(0)
        self._unit = float(((newest - self._centre) @ self._basis).square().mean().sqrt()) + JITTER
        points = [
            pad((x - self._centre) @ self._basis / self._unit, (0, 1), value=1) for x in history.x
        ]
        products = history.class_sums([p[:, :, None] * p[:, None] for p in points])
        jitter = torch.tensor([JITTER] * self.size + [0]).diag()
        self._products = products.unflatten(2, jitter.shape) + self._count[..., None, None] * jitter

    @staticmethod
    def _moving_directions(history: History) -> Tensor:
        moves = history.continuous_columns()
        columns = torch.eye(len(moves), dtype=torch.float64)[:, moves]
        if columns.shape[1] <= MAX_COLUMNS:
            return columns
        sums, count = history.class_sums(history.x)[..., moves], history.sampled()[..., None]
        strays = (sums - count * sums.sum(0) / count.sum(0).clamp_min(1)) / count.clamp_min(
            1
        ).sqrt()
        directions = torch.linalg.svd(strays.flatten(0, 1), full_matrices=False).Vh
        return columns @ directions[:DIRECTIONS].T

    def _moved(self, flow: Flow, domains: slice) -> tuple[Tensor, Tensor]:
        """The sums of (p, 1)(p, 1)ᵀ in the common frame, and the log of the change in volume."""
        back = flow.matrices(self.times[domains], backwards=True)
        return back[:, None] @ self._products[domains] @ back[:, None].mT, back.logdet()

    def _pooled(self, products: Tensor, weights: Tensor) -> Tensor:
        """Each class's mean products. A few rows of all classes steady those of a rare one."""
        sums = torch.tensordot(weights, products, 1)
        sums = sums + self.size * sums.sum(0) / sums[:, -1, -1].sum()
        return sums / sums[:, -1:, -1:]

    def misfit(self, flow: Flow, weights: Tensor) -> Tensor:
        """The negative log-likelihood of a row, with each class's best Gaussian."""
        products, volumes = self._moved(flow, slice(len(weights)))
        count = weights[:, None] * self._count[: len(weights)]
        spreads = self._pooled(products, weights).logdet() / 2
        return (count * (spreads - volumes[:, None])).sum() / count.sum()

    def surprise(self, flow: Flow, weights: Tensor) -> Tensor:
        """The divergence of the later classes' Gaussians from the expected ones."""
        expected = self._pooled(self._moved(flow, slice(len(weights)))[0], weights)
        count, later = self._count[len(weights) :], self._moved(flow, slice(len(weights), None))[0]
        seen = (later + expected) / (count[..., None, None] + 1)
        ratio = torch.linalg.solve_ex(expected, seen).result
        return (count * (ratio.diagonal(0, -2, -1).sum(-1) - ratio.logdet() - self.size - 1)).sum()

    def motion(self, flow: Flow) -> Motion:
        return TableFlow(flow, self._basis, self._centre, self._unit)


@dataclass(frozen=True)
class TableFlow(Motion):
    flow: Flow
    basis: Tensor
    centre: Tensor
    unit: float

    def maps(self, times: Tensor) -> Tensor:
        return self.flow.matrices(times, backwards=True)[:, :-1]

    def move(self, x: Tensor, maps: Tensor) -> Tensor:
        basis = self.basis.to(x)
        points = (x - self.centre.to(x)) @ basis / self.unit
        moved = (maps * pad(points, (0, 1), value=1)[:, None]).sum(2)
        return (x + self.unit * (moved - points) @ basis.T).nan_to_num().clamp(-LARGEST, LARGEST)

    def describe(self) -> str:
        return self.flow.describe(self.unit, "")


@dataclass(frozen=True)
class Warp(Motion):
    """A flow of the image's plane, whose unit is half of its longer side."""

    flow: Flow
    sides: torch.Size

    def maps(self, times: Tensor) -> Tensor:
        aspect = times.new_tensor([self.sides[1], self.sides[0], max(self.sides)])
        return (self.flow.matrices(times) * aspect / aspect[:, None])[:, :2]

    def move(self, x: Tensor, maps: Tensor) -> Tensor:
        grid = affine_grid(maps, [len(maps), *x.shape[1:]], align_corners=False)
        # A flow may overflow while it is fitted, and NaN crashes `grid_sample`'s gradient.
        grid = grid.nan_to_num(OFF_THE_IMAGE).expand(len(x), -1, -1, -1)
        return grid_sample(x, grid, padding_mode="border", align_corners=False)

    def trace(self, points: Tensor, time: float) -> Tensor:
        (back,) = self.flow.matrices(torch.tensor([time], dtype=torch.float64), backwards=True)
        return pad(points, (0, 1), value=1) @ back[:2].T.to(points)

    def describe(self) -> str:
        return self.flow.describe(50, "% of the image")


class ImageEvidence:
    """Each class's mean image, blurred so that interpolation itself gains nothing."""

    size = 2
    kinds: Sequence[str] = ("shift", "rotation", "linear flow")

    def __init__(self, history: History, n_fitted: int) -> None:
        self.times, self._count = history.times, history.sampled()
        self._sides = history.x[0].shape[2:]
        sums = history.class_sums([x.mean(1) for x in history.x])
        means = (sums / self._count.clamp_min(1)[..., None]).unflatten(2, self._sides).float()
        for _ in range(math.ceil(max(self._sides) / 16)):
            means = avg_pool2d(pad(means, (1, 1, 1, 1), mode="replicate"), 3, stride=1)
        self._means = means

    def _strays(self, flow: Flow, weights: Tensor, count: int) -> Tensor:
        """Each domain's squared distance from the first ones' classes, over their contrast."""
        warp = self.motion(flow)
        moved = warp.move(self._means[:count], warp.maps(self.times[:count]).float()).flatten(2)
        shares = (weights[:, None] * self._count[: len(weights)]).float()
        pooled = (shares[..., None] * moved[: len(weights)]).sum(0)
        pooled = pooled / shares.sum(0).clamp_min(1e-9)[:, None]
        # Or the flow could gain by looking at an empty corner.
        contrast = pooled.var(1, correction=0) @ shares.sum(0) / shares.sum() + 1e-9
        return (self._count[:count] * (moved - pooled).square().mean(2)).sum(1) / contrast

    def misfit(self, flow: Flow, weights: Tensor) -> Tensor:
        return (weights @ self._strays(flow, weights, len(weights)) + 1e-9).log()

    def surprise(self, flow: Flow, weights: Tensor) -> Tensor:
        return self._strays(flow, weights, len(self.times))[len(weights) :].sum()

    def motion(self, flow: Flow) -> Motion:
        return Warp(flow, self._sides)
