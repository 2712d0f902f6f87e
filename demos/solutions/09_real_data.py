"""Solutions for lesson 9. To see one marked, paste it over its blank in the lesson."""

import numpy as np

# 1. Each digit gets the probability 1/10. A run should start near this loss. If it starts far
# above, the weights are too large, and if it stays there, the net is only guessing.
answer_1 = -np.log(1 / 10)


# 2. This is called a confusion matrix. The right answers are on its diagonal, and the largest entry
# off the diagonal is the most common mistake.
def answer_2(truths, guesses):
    table = np.zeros((10, 10), dtype=int)
    for truth, guess in zip(truths, guesses):
        table[truth, guess] += 1
    return table


# 3. Move every pixel as far as is allowed, in the direction that lowers the right score. Each
# change is small, but all 64 push the same way. A good test accuracy says nothing about images that
# were chosen to do harm.
def answer_3(pixels, gradient):
    return np.clip(pixels - 0.2 * np.sign(gradient), 0, 1)
