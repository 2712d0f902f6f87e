"""Solutions for lesson 5. To see one marked, paste it over its blank in the lesson."""

# 1. The gradient is 8(w − 1), so a step multiplies the distance from the bottom by 1 − 8·rate. That
# is 0 for the first rate and −1 for the second. With a larger rate every step ends further away
# than it began, and the loss diverges.
answer_1 = [1 / 8, 1 / 4]


# 2. Shuffle once, and then slice. Without the shuffle, sorted data would give batches that all pull
# one way, and each would be a poor guess at the full gradient.
def answer_2(count, size, rng):
    rows = rng.permutation(count)
    return [rows[start : start + size] for start in range(0, count, size)]


# 3. Each of the n terms has the variance r²/3, and variances add, so the score's is n·r²/3. Set
# that to 1. The choices `init="xavier"` and `init="he"` rest on the same idea.
def answer_3(n):
    return (3 / n) ** 0.5
