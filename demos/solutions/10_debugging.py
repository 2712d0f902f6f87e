"""Solutions for lesson 10. Run this file to see what the tools say before and after each cure."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import nn
from autograd import Value, diagnose, exp, explain, gradcheck, primitive, sigmoid

lesson = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "10_debugging.py")))
X, y, mean_loss = lesson.X, lesson.y, lesson.mean_loss
found, mended = {}, {}


# 1. The NaN is only the symptom. p rounds to exactly 1, log(1 − p) is −inf, and 0 × inf is NaN. A
# loss that works from the score never forms p. Adding a small number inside each log would hide the
# NaN, but it would also cap the loss of a classifier that is very sure and quite wrong.
def answer_1(score, label):
    return nn.binary_cross_entropy_with_logits(score, label)


found["nan"] = diagnose(lesson.cross_entropy(Value(40.0), 1))
loss = answer_1(Value(40.0), 1)
mended["nan"] = diagnose(loss)
print(f"\n{found['nan']}\nMended, the loss is {loss.data:.2g}. {mended['nan']}")


# 2. These are dead ReLUs. The first bold step threw every score below zero, where ReLU is flat, so
# no later step can bring them back, and the hidden layer stops learning. Use a smaller rate.
def answer_2(epochs):
    model = nn.MLP(1, [3, 1])
    for k, parameter in enumerate(model.parameters()):
        parameter.data = 0.5 + 0.1 * k
    nn.fit(model, X, y, optimizer=nn.SGD(model.parameters(), lr=0.005), epochs=epochs)
    return model


model = lesson.train(epochs=1)
found["dead"] = diagnose(mean_loss(model))
mended["dead"] = diagnose(mean_loss(answer_2(epochs=1)))
print(f"\n{found['dead']}")
print(explain(mean_loss(model), model.layers[0].neurons[0].w[0], top=1))
print(f"With a smaller rate: {mended['dead']}")


# 3. This is the forgotten `zero_grad`. `backward()` adds to `.grad`, so each step carried all the
# earlier gradients with it, like a ball with no friction.
def answer_3(target):
    w = Value(0.0)
    for _ in range(50):
        w.data -= 0.1 * w.grad
        w.grad = 0.0
        loss = (w - target) ** 2
        loss.backward()
    return w, loss


swinging, loss = lesson.descend(3)
found["accumulated"] = diagnose(loss)
settled, loss = answer_3(3)
mended["accumulated"] = diagnose(loss)
print(f"\n{found['accumulated']}")
print(f"Cleared each time, it ends at w = {settled.data:.3f}. {mended['accumulated']}")


# 4. It is a product, and the rule has only one of the product rule's two terms.
def answer_4():
    return primitive(
        "swish", lambda x: x * sigmoid(x), lambda x: sigmoid(x) * (1 + x * sigmoid(-x))
    )


def examine(swish):
    return gradcheck(lambda p: exp(swish(p[0] * p[1])), [0.7, -0.4])


wrong_rule, right_rule = examine(lesson.make_swish()), examine(answer_4())
print(f"\n{wrong_rule}\nMended: {right_rule}")

# 5. This is √((x − 3)²), a distance. At 3 the square root's slope is infinite, and inf − inf is
# NaN. A loss that is a distance meets this just when a prediction is perfect, so use its square.
answer_5 = 3


# 6. The true derivative is 3x², and x² equals x at 0 and at 1. Round numbers hide mistakes, so
# check at several points that are not special, such as 0.7 and −1.3.
def answer_6(x):
    return 3 * x
