"""Solutions for lesson 6. To see one marked, paste it over its blank in the lesson."""

# 1. L2's gradient is 2w, so each step keeps 0.8 of the weight, and it never quite reaches zero.
# L1's is 1, so each step takes off 0.1. That is slower at first, but it arrives in 20 steps.
answer_1 = [2 * 0.8**3, 2 - 3 * 0.1]


# 2. The curve is a flat floor with a wall of slope 1 on each side. It charges only for the part of
# |w| that is above 1.
def answer_2(w):
    return (abs(w) - 1).relu()


# 3. Remember the best epoch, and stop when it lies `patience` epochs back. We keep that epoch and
# not the last, because the last ones were worse. Too little patience takes a bump for the bottom.
def answer_3(errors, patience):
    best = 0
    for epoch, error in enumerate(errors):
        if error < errors[best]:
            best = epoch
        if epoch - best >= patience:
            break
    return best
