"""Solutions for lesson 2. To see one marked, paste it over its blank in the lesson."""

# 1. NAND is the opposite of AND, and negating every weight, the bias too, negates the score.
answer_1 = [1, -1, -1]

# 2. Give the first voter two votes. The plans that should pass then score 2 or 4, and the others 0
# or less, so the bias puts the threshold at 1.
answer_2 = [-1, 2, 1, 1]

# 3. XOR is "OR, and not AND". The hidden layer sends (−1, 1) and (1, −1) to the same point, so only
# three points are left, and a line can cut off one corner of a triangle.
answer_3 = [-1, 1, -1]
