"""Solutions for lesson 13. To see one marked, paste it over its blank in the lesson."""


# 1. X[i, k] acts on every Y[i, j], with the local derivative W[k, j]. So dX[i, k] pairs row i of dY
# with row k of W. To make a column of that row, turn W over.
def answer_1(W, dY):
    return dY @ W.T


# 2. s[i] is used all along row i, where it multiplies X[i, j]. `keepdims` keeps the sum a column.
def answer_2(X, dY):
    return (dY * X).sum(axis=1, keepdims=True)


# 3. p − y is (0.5, 0.3, −0.8), and the mean gives each sample a quarter of the loss.
answer_3 = [0.5 / 4, 0.3 / 4, (0.2 - 1) / 4]
