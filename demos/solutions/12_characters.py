"""Solutions for lesson 12. To see one marked, paste it over its blank in the lesson."""

# 1. `take` is a gate: the gradient goes to the chosen number alone, and adds up where that is
# chosen twice. So a sample changes only the rows of the letters that are in it.
answer_1 = [5, 0, 2]

# 2. h stays at 0, where tanh's slope is 1, so each step's local derivative is 0.5. The chain rule
# multiplies them. Away from 0 the slope is less than 1, and the gradient fades faster still.
answer_2 = 0.5**10


# 3. The local derivative with respect to h is 1 − gate. While the gate stays near 0 that is near 1,
# so the gradient goes back through many steps almost whole. The net learns when to open the gate.
def answer_3(h, new, gate):
    return (1 - gate) * h + gate * new
