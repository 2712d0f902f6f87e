# One line is missing. Run this, and see.
from nn import MLP

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
Y = [-1, 1, 1, -1]
net = MLP(2, [4, 1], activation="tanh", seed=1)

for _ in range(40):
    loss = sum((net(x) - y) ** 2 for x, y in zip(X, Y))
    loss.backward()
    for p in net.parameters():
        p.data -= 0.02 * p.grad
print("loss", loss.data)
