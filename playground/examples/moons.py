import math
import random

import nn

random.seed(0)
X, Y = [], []
for side in [1, -1] * 30:
    angle = random.uniform(0, math.pi)
    a = side * (math.cos(angle) - 0.5)
    b = side * (math.sin(angle) - 0.25)
    X.append([a + random.gauss(0, 0.1), b])
    Y.append(side)

net = nn.MLP(2, [8, 8, 1], activation="tanh")
adam = nn.Adam(net.parameters(), lr=0.03)
history = nn.fit(net, X, Y, loss=nn.hinge, optimizer=adam, epochs=100)
print("loss", history.loss[-1])
