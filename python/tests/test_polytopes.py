"""Polytopes as `scipy.optimize.linprog` takes them, and as cobrapy holds them."""

from types import SimpleNamespace

import montecount as mc
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

BALANCE = [[1.0, -1.0, -1.0]]


def test_the_keywords_of_linprog_describe_a_polytope():
    given = {
        "A_eq": scipy.sparse.csr_array(BALANCE),
        "b_eq": [0],
        "bounds": [(None, 6), (0, None), (0, np.inf)],
    }
    samples = mc.sample("polytope", **given, ess=2000, seed=1)
    assert samples.ess >= 2000 and abs(samples.rows @ BALANCE[0]).max() < 1e-12
    assert abs(samples.summary[0]["mean"] - 4) < 5 * samples.summary[0]["error"]
    assert mc.sample("polytope", given, ess=2000, seed=1).result == samples.result
    triangle = mc.volume(A_ub=[[1, 1]], b_ub=[1], delta=1e-6)
    assert triangle.lower < 0.5 < triangle.upper
    with pytest.raises(ValueError, match="unbounded"):
        mc.volume([[1, 1]], [1])
    with pytest.raises(ValueError, match="numbers of variables"):
        mc.volume(A_eq=BALANCE, b_eq=[0], bounds=[(0, 1)] * 2)


def test_labels_name_the_variables():
    balance = pd.DataFrame(BALANCE, columns=["in", "left", "right"])
    bounds = pd.DataFrame({"lower": 0, "upper": [1, 1, 9]}, index=["right", "left", "in"])
    frame = mc.sample("polytope", n=500, A_eq=balance, b_eq=[0], bounds=bounds).to_frame()
    assert list(frame.columns) == ["in", "left", "right"] and frame["right"].max() <= 1 < frame["in"].max()


def test_floats_are_rounded_data():
    sums = np.vstack([np.kron(np.eye(3), np.ones(3)), np.kron(np.ones(3), np.eye(3))])
    for kind in (np.float64, np.float32):
        margins = np.array([1 / 7, 2 / 7, 4 / 7, 1 / 3, 1 / 3, 1 / 3], dtype=kind)
        result = mc.volume(A_eq=sums, b_eq=margins).result
        assert result["dimension"] == 4 and result["tolerance"] < 1e-6


class Named(SimpleNamespace):
    __hash__ = object.__hash__


def model(extra_terms):
    """What montecount reads of a cobrapy model: an uptake that splits in two, and a further constraint."""

    def half(name, most):
        return Named(name=name, lb=0, ub=most, type="continuous")

    def constraint(name, lower, upper, terms):
        terms = {Named(name=name): value for name, value in terms.items()}
        return Named(
            name=name, lb=lower, ub=upper, is_Linear=True, variables=terms, get_linear_coefficients=dict
        )

    reactions = [
        Named(id=name, forward_variable=half(name, 6), reverse_variable=half(f"{name}_r", 1))
        for name in ["in", "left", "right"]
    ]
    balance = {"in": 1, "in_r": -1, "left": -1, "left_r": 1, "right": -1, "right_r": 1}
    constraints = [constraint("m", 0, 0, balance), constraint("extra", 2, None, extra_terms)]
    return Named(reactions=reactions, variables=range(6), constraints=constraints)


def test_a_models_further_constraints_are_honoured_or_refused():
    fluxes = mc.sample("polytope", model({"left": 1, "left_r": -1}), 500).to_frame()
    assert fluxes["left"].min() >= 2 and np.allclose(fluxes["in"], fluxes["left"] + fluxes["right"])
    with pytest.raises(ValueError, match="not linear in the flux of left"):
        mc.sample("polytope", model({"left": 1, "left_r": 1}))
