"""The hand-written gradients and solvers, against finite differences and other libraries."""

from dataclasses import fields

import numpy as np
import pytest
from scipy import sparse
from scipy.special import log_softmax

from meshmark.arrays.sparse import Rows
from meshmark.evidence.embedding import softmax_gradient
from meshmark.evidence.support.svm import START, fit_heading
from meshmark.evidence.support.vectors import Table
from meshmark.ranking.aspects import backpropagate
from meshmark.ranking.calibration import logistic
from meshmark.ranking.network import Network, adamw_step

seeds = pytest.mark.parametrize("seed", range(3))


def finite_differences(loss, array, step=1e-6):
    gradient = np.zeros(array.shape)
    for place in np.ndindex(array.shape):
        value = array[place]
        array[place] = value + step
        above = loss()
        array[place] = value - step
        gradient[place] = (above - loss()) / (2 * step)
        array[place] = value
    return gradient


def cross_entropy(logits, targets):
    return np.logaddexp(0, logits) - targets * logits


@seeds
def test_the_rankers_gradients(seed):
    rng = np.random.default_rng(seed)
    shapes = [(5, 7), (7,), (3, 7), (7, 4), (4,), (4,), (1,)]
    exact = [rng.standard_normal(shape, np.float32).astype(float) for shape in shapes]
    x, slots = rng.standard_normal((20, 5), np.float32), rng.integers(0, 3, 20, np.int32)
    targets, weights = rng.random(20) < 0.5, rng.random(20, np.float32)

    def loss():
        first, first_bias, own, second, second_bias, last, last_bias = exact
        hidden = np.maximum(x @ first + first_bias + own[slots], 0)
        logits = np.maximum(hidden @ second + second_bias, 0) @ last + last_bias
        return np.mean(weights * cross_entropy(logits, targets))

    network = Network(*(array.astype(np.float32) for array in exact), np.arange(3))
    found = Network(*(np.zeros(shape, np.float32) for shape in shapes), np.arange(3))
    network.backpropagate(x, slots, targets, weights, found)
    for field, array in zip(fields(Network), exact, strict=False):
        expected = finite_differences(loss, array)
        assert np.abs(expected).max() > 1e-3
        assert getattr(found, field.name) == pytest.approx(expected, abs=1e-4), field.name


@seeds
def test_the_embeddings_gradient(seed):
    rng = np.random.default_rng(seed)
    scores, weights = rng.standard_normal((4, 9)), rng.random(4, np.float32)
    labels = Rows.from_lists([rng.choice(9, n, replace=False) for n in (1, 2, 3, 2)])

    def loss():
        rows = labels.row_indices()
        return -(weights[rows] * log_softmax(scores, axis=1)[rows, labels.columns]).sum()

    found = softmax_gradient(scores.astype(np.float32), labels, labels.columns, weights)
    assert found == pytest.approx(finite_differences(loss, scores), abs=1e-5)


@seeds
def test_the_subheading_networks_gradients(seed):
    rng = np.random.default_rng(seed)
    inputs, outputs = rng.standard_normal((6, 5)), rng.standard_normal((5, 3))
    usual, targets, weights = rng.standard_normal((6, 3)), rng.random((6, 3)) < 0.5, rng.random(6)

    def loss():
        logits = usual + np.maximum(inputs, 0) @ outputs
        return weights @ cross_entropy(logits, targets).sum(axis=1)

    found = backpropagate(inputs, outputs, usual, targets, weights)
    for gradient, array in zip(found, (inputs, outputs), strict=True):
        assert gradient == pytest.approx(finite_differences(loss, array), abs=1e-6)


@seeds
def test_adagrad_follows_the_gradient_of_each_vector(seed):
    rng = np.random.default_rng(seed)
    table = Table(rng.standard_normal((12, 4), np.float32))
    expected, squares = table.vectors.astype(float), table.squares.astype(float)
    for _ in range(3):
        rows, outer = sparse.random_array((5, 12), density=0.2, rng=rng), rng.normal(size=(5, 4))
        gradient = finite_differences(
            lambda r=rows, o=outer, e=expected: ((r @ e) * o).sum(), expected
        )
        squares += (gradient**2).mean(axis=1)
        expected -= 0.1 * gradient / np.sqrt(squares)[:, None]
        table.update(Rows.from_scipy(rows), outer.astype(np.float32), 0.1)
    assert table.vectors == pytest.approx(expected, abs=1e-5)


def test_adamw_is_pytorchs():
    torch = pytest.importorskip("torch", reason="needs the neural extra")
    rng = np.random.default_rng(0)
    weights = rng.standard_normal(50, np.float32)
    theirs = torch.tensor(weights, requires_grad=True)
    optimizer = torch.optim.AdamW([theirs], lr=0.01, weight_decay=0.3)
    momentum, variance = np.zeros((2, 50), np.float32)
    for step in range(1, 40):
        gradient = 30 * rng.standard_normal(50, np.float32)  # large, as the epsilons differ
        theirs.grad = torch.tensor(gradient)
        optimizer.step()
        adamw_step(weights, gradient, momentum, variance, step, 0.01, 0.3)
    assert weights == pytest.approx(theirs.detach().numpy(), abs=1e-4)


@seeds
def test_the_svm_agrees_with_liblinear(seed):
    svm = pytest.importorskip("sklearn.svm", reason="needs scikit-learn, for its liblinear")
    rng = np.random.default_rng(seed)
    x = rng.random((400, 30)) * (rng.random((400, 30)) < 0.4)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    is_true = x[:, :3].sum(axis=1) - x[:, 3] + rng.normal(0, 0.1, 400) > 0.3
    costs = rng.uniform(0.3, 1, 400).astype(np.float32)
    # Our bias is a feature of 0.5 that starts at START, and liblinear's starts at 0.
    theirs = svm.LinearSVC(C=1, intercept_scaling=0.5, tol=1e-6).fit(x, is_true, costs)
    rows, weights = Rows.from_scipy(sparse.csr_array(x)), np.empty(30, np.float32)
    positives = np.flatnonzero(is_true).astype(np.int32)
    unknown = positives[:0], weights[:0], START
    bias = fit_heading(
        rows, rows.transposed(30), costs, positives, np.float32(0), *unknown, weights
    )

    def objective(w, b):
        hinges = np.maximum(1 - np.where(is_true, 1, -1) * (x @ w + b), 0)
        return w @ w / 2 + costs @ hinges**2

    assert objective(weights, bias) < 1.03 * objective(theirs.coef_[0], theirs.intercept_[0])
    assert np.corrcoef(weights, theirs.coef_[0])[0, 1] > 0.99


def test_calibration_finds_the_true_slope_and_offset():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (50_000, 1))
    is_true = rng.logistic(size=50_000) < 0.6 * scores[:, 0] - 1
    assert logistic(scores, is_true) == pytest.approx([0.6, -1], abs=0.04)
