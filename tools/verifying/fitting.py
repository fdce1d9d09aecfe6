"""Fits the weights of `verify`'s score, and judges a choice by leaving one set out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from keras_nli.verification.findings import Finding
from keras_nli.verification.support import SOFTNESS, features, length_feature, support_scores

_PENALTY = 1e-3


@dataclass(frozen=True)
class JudgedSet:
    """The labels of some claims, and for each claim the findings of its judged sentences."""

    gold: np.ndarray
    findings: Sequence[Sequence[Finding]]

    def scores(self, weights: Mapping[str, float]) -> np.ndarray:
        return np.array([min(support_scores(own, weights), default=1) for own in self.findings])


def fit(sets: Sequence[JudgedSet], without: Collection[str] = ()) -> dict[str, float]:
    """The weights of least log loss, where each label of each set counts the same."""
    claims = [
        (own, label, 1 / (2 * len(sets) * (each.gold == label).sum()))
        for each in sets
        for own, label in zip(each.findings, each.gold, strict=True)
        if own
    ]
    rows = [
        features(finding) | {"sentences": length_feature(len(own))}
        for own, _, _ in claims
        for finding in own
    ]
    names = list(rows[0])
    inputs = np.array([[0 if name in without else row[name] for name in names] for row in rows])
    claim_of = np.repeat(np.arange(len(claims)), [len(own) for own, _, _ in claims])
    gold, importance = np.array([claim[1:] for claim in claims], float).T
    penalty = _PENALTY * np.array([name != "intercept" for name in names])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        against = np.exp(-inputs @ weights / SOFTNESS)
        total = np.bincount(claim_of, against)
        log_odds = -SOFTNESS * np.log(total)
        loss = importance @ np.logaddexp(0, (1 - 2 * gold) * log_odds) + penalty @ weights**2
        blame = against * (importance * (expit(log_odds) - gold) / total)[claim_of]
        return loss, blame @ inputs + 2 * penalty * weights

    best = minimize(loss_and_gradient, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(names, best, strict=True)}


def left_out_scores(sets: Sequence[JudgedSet], without: Collection[str] = ()) -> list[np.ndarray]:
    """Each set's scores under weights that were fitted on the other sets."""
    return [each.scores(fit([o for o in sets if o is not each], without)) for each in sets]
