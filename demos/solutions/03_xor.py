"""Solutions for lesson 3. To see one marked, paste it over its blank in the lesson."""

# 1. At (0.2, 0.3) the hidden point is (0.5, 0), because relu cuts −0.5 off. At (2, 1) it is (3, 2).
# The four points say nothing about other places, so the net can give anything there, even a number
# below both labels.
answer_1 = [0.5 - 2 * 0, 3 - 2 * 2]

# 2. The hidden point (0, 0) needs b = 1. Then (1, 0) needs w₁ = −1, and (2, 1) needs w₂ = 2. This
# is 1 − XOR, so the same hidden layer serves both tasks.
answer_2 = [-1, 2, 1]


# 3. XOR is x₁ + x₂ − 2·x₁·x₂. A weighted sum of the inputs would add nothing, because a linear
# model can already form it. The new input has to be nonlinear.
def answer_3(x1, x2):
    return x1 * x2
