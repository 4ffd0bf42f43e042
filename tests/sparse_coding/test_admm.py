"""The solver for the lasso on still patches."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from facelab import sparse_coding as sc
from facelab.sparse_coding._admm import RELAXATION, Admm


def problem(n_bases, seed=0):
    rng = np.random.default_rng(seed)
    bases = sc.normalize(rng.normal(0.3, 1, (n_bases, 1, 5, 5)), rng.uniform(0.7, 1.5, n_bases))
    contrasts = rng.uniform(0.2, 2, (30, 1, 1, 1))
    return contrasts * rng.normal(size=(30, 2, 5, 5)), bases


def by_scikit_learn(clips, bases, sparsity):
    peer = Lasso(sparsity / 25, fit_intercept=False, tol=1e-12, max_iter=100_000)
    peer.fit(bases.reshape(-1, 25).T, clips.reshape(-1, 25).T)
    return peer.coef_.reshape(*clips.shape[:2], -1)


def test_its_iterations_are_the_equations_in_its_docstring():
    clips, bases = problem(40)
    X, phi, rho = clips.reshape(-1, 25), bases.reshape(-1, 25), 0.8
    a, u = np.zeros((60, 40)), np.clip(X @ phi.T, -0.5, 0.5) / rho
    for _ in range(4):
        x = (X @ phi.T + rho * (a - u)) @ np.linalg.inv(phi @ phi.T + rho * np.eye(40))
        v = u + a + RELAXATION * (x - a)
        a = sc.soft_threshold(v, 0.5 / rho)
        u = v - a
    code, _, _ = Admm(bases, 0.5, rho).solve(clips, np.zeros((30, 2, 40)), 4, with_costs=False)
    assert_allclose(code.reshape(a.shape), a, atol=1e-12)


@pytest.mark.parametrize("n_bases", [10, 25, 50])
@pytest.mark.parametrize("sparsity", [0.3, 1.5, 20])
def test_it_agrees_with_scikit_learn_and_is_near_by_default(n_bases, sparsity):
    clips, bases = problem(n_bases)
    best = by_scikit_learn(clips, bases, sparsity)
    assert_allclose(sc.infer(clips, bases, "l1", sparsity, 2000), best, atol=1e-5)
    lowest = sc.coding_cost(clips, best, bases, "l1", sparsity).total
    assert sc.inference_history(clips, bases, "l1", sparsity)[-1] < 1.002 * lowest


def test_the_best_code_stays_as_it_is():
    clips, bases = problem(40)
    best = by_scikit_learn(clips, bases, 1.0)
    assert_allclose(sc.infer(clips, bases, "l1", 1.0, 3, init=best), best, atol=1e-7)


@pytest.mark.parametrize("gain", [0, 1e-3, 0.2, 5, 30, 1e3])
def test_other_patches_hardly_change_a_patchs_cost(gain):
    clips, bases = problem(40)
    others = gain * np.concatenate([clips] * 20)
    alone = sc.infer(clips, bases, "l1", 1.5)
    together = sc.infer(np.concatenate([clips, others]), bases, "l1", 1.5)[: len(clips)]
    costs = [sc.coding_cost(clips, a, bases, "l1", 1.5).total for a in (alone, together)]
    assert costs[1] == pytest.approx(costs[0], rel=0.01)


def test_with_no_penalty_it_finds_least_squares():
    clips, bases = problem(10)
    best = clips.reshape(30, 2, 25) @ np.linalg.pinv(bases.reshape(10, 25))
    assert_allclose(sc.infer(clips, bases, "l1", 0, 100), best, atol=1e-3)


@pytest.mark.parametrize("length", [0, 0.4, 2.9, 100])
def test_a_basis_of_another_length_does_not_spoil_the_code_of_the_rest(length):
    bases = sc.random_bases(36, patch=6, frames=1)
    clip = 6 * bases[1:2].copy()
    bases[0] = length * sc.normalize(bases[:1] - np.vdot(bases[0], bases[1]) * bases[1:2])[0]
    assert sc.infer(clip, bases, "l1", 1.5)[0, 0, 1] == pytest.approx(4.5, abs=0.02)
