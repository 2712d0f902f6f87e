"""Solutions for lesson 8. To see one marked, paste it over its blank in the lesson."""

# 1. It keeps the widest direction and loses the other four. Each costs its variance, which is the
# square of its standard deviation.
answer_1 = (2**2 + 0.5**2 + 0.3**2 + 0.2**2) / 5

# 2. The first film shows that the second viewer's number is 1.5 times the first's. A film that
# nobody has rated is not in the loss, so its number gets no gradient and stays where it began.
answer_2 = [7.5 / 1.5, 4 * 1.5]


# 3. Square the difference between the two sides. The difference alone would not do, because it can
# be lowered for ever by making w more negative.
def answer_3(w):
    return (w**3 + w - 5) ** 2
