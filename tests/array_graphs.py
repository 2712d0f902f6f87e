"""The layers that a course meets first, made from arrays."""

import numpy as np

import nn
from autograd import array


def numbers(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape).round(1)


def classifier(rows=2, inputs=2, classes=3):
    X, W = (
        array(numbers(rows, inputs), label="X"),
        array(numbers(inputs, classes, seed=1), label="W"),
    )
    b = array(numbers(classes), label="b")
    Z = X @ W + b
    L = nn.cross_entropy(Z, np.arange(rows) % classes)
    return L


def classifier_by_hand():
    X, y = numbers(2, 2), [2, 0]
    W, b = array(numbers(2, 3)), array(numbers(3))
    Z = X.dot(W) + b
    E = np.exp(Z)
    P = E / E.sum(axis=1, keepdims=True)
    L = -np.log(P[[0, 1], y]).mean()
    return L


def batch_norm():
    X, gamma, beta = array(numbers(4, 2)), array([1.0, 2.0]), array([0.0, 0.5])
    mu = X.mean(axis=0)
    var = X.var(axis=0)
    X_hat = (X - mu) / np.sqrt(var + 1e-5)
    Y = gamma * X_hat + beta
    L = (Y**3).mean()
    return L


def attention(make=array):
    X = make(numbers(3, 2))
    Wq, Wk, Wv = (
        make(numbers(2, 2, seed=1)),
        make(numbers(2, 2, seed=2)),
        make(numbers(2, 2, seed=3)),
    )
    Q, K, V = X @ Wq, X @ Wk, X @ Wv
    S = Q @ K.T / np.sqrt(2)
    A = nn.softmax(S) if make is array else np.exp(S) / np.exp(S).sum(axis=1, keepdims=True)
    out = A @ V
    L = (out**2).sum()
    return L
