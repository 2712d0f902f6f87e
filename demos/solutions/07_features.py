"""Solutions for lesson 7. To see one marked, paste it over its blank in the lesson."""

# 1. The head has a weight for each feature, and a bias. A fifth input would multiply the bumps by
# six, but it would add only 16 weights to the hidden layer.
answer_1 = [6**4 + 1, (4 + 1) * 16 + 16 + 1]


# 2. (x₁ − a)² + (x₂ − b)² − r² is (x₁² + x₂²) − 2a·x₁ − 2b·x₂ + a constant. The unknown centre and
# radius appear only in the weights and the bias, which training finds.
def answer_2(x1, x2):
    return [x1, x2, x1**2 + x2**2]
