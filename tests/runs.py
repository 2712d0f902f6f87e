"""Training programs: one healthy loop, and edits that make it another healthy one or plant a bug."""

from networks import CLASSES, ENGINES
from styles import edited

_RELU = """    def relu(self):
        out = Value(max(self.data, 0.0), (self,), "ReLU")

        def push():
            self.grad += (out.data > 0) * out.grad

        out._backward = push
        return out

    def log(self):"""
RUN_ENGINES = {
    "ours": ENGINES["ours"],
    "lecture": edited(ENGINES["lecture"], "    def log(self):", _RELU),
    "side by side": ENGINES["side by side"],
}

PLAIN = f"""
import math, random
random.seed(SEED)
xs = [[2.0, 3.0, -1.0], [3.0, -1.0, 0.5], [0.5, 1.0, 1.0], [1.0, 1.0, -1.0]]
ys = [1.0, -1.0, -1.0, 1.0]
{CLASSES}
rate = 0.03
for step in range(40):
    batch = list(zip(xs, ys))
    loss = sum((n(x) - y) ** 2 for x, y in batch)
    for p in params:
        p.grad = 0.0  # clear
    loss.backward()
    for p in params:
        p.data -= rate * p.grad
"""
_LOSS = "    loss = sum((n(x) - y) ** 2 for x, y in batch)\n"
_CLEAR = "    for p in params:\n        p.grad = 0.0  # clear\n"
_UPDATE = "        p.data -= rate * p.grad\n"
_LOOP = "for step in range(40):\n"
_BATCH = "batch = list(zip(xs, ys))"
_RELUS = ("act.tanh()", "act.relu() if self is not n.layers[-1].neurons[0] else act")
_LINEAR = ("act.tanh()", "act.tanh() if self is not n.layers[-1].neurons[0] else act")
_HINGE = (_LOSS, "    loss = sum((1 + -y * n(x)).relu() for x, y in batch)\n", *_LINEAR)
_CLASSES = (
    *("MLP(3, [4, 4, 1])", "MLP(3, [4, 3])", "return x[0]", "return x"),
    *("ys = [1.0, -1.0, -1.0, 1.0]", "ys = [0, 1, 2, 0]"),
    *("act.tanh()", "act.tanh() if self not in n.layers[-1].neurons else act"),
    *(
        _LOOP,
        "def softmax(z):\n    e = [v.exp() for v in z]\n    return [v / sum(e) for v in e]\n"
        + _LOOP,
    ),
    *(_LOSS, "    loss = sum(-softmax(n(x))[y].log() for x, y in batch)\n"),
)
_ADAM = """        m[id(p)] = 0.9 * m.get(id(p), 0) + 0.1 * p.grad
        v[id(p)] = 0.999 * v.get(id(p), 0) + 0.001 * p.grad ** 2
        size = math.sqrt(v[id(p)] / (1 - 0.999 ** (step + 1))) + 1e-8
        p.data -= rate * m[id(p)] / (1 - 0.9 ** (step + 1)) / size
"""
_STATE = (_LOOP, "m, v = {}, {}\n" + _LOOP)
_TRAINED = (
    "for _ in range(150):\n    batch = list(zip(xs, "
    f"ys))\n{_LOSS}{_CLEAR.replace('  # clear', '')}    loss.backward()\n    for p in params:\n    "
    "    p.data -= 0.05 * p.grad\n"
)

HEALTHY = {
    "plain": (),
    "noisy mini-batches": (_BATCH, "batch = [random.choice(list(zip(xs, ys)))]"),
    "momentum": (
        *_STATE,
        _UPDATE,
        "        m[id(p)] = 0.9 * m.get(id(p), 0) + p.grad\n        p.data -= 0.01 * m[id(p)]\n",
    ),
    "momentum kept in grad": (
        "p.grad = 0.0  # clear",
        "p.grad *= 0.5",
        "rate = 0.03",
        "rate = 0.01",
    ),
    "Adam": (*_STATE, _UPDATE, _ADAM),
    "clipping": (_UPDATE, "        p.grad = max(-0.5, min(0.5, p.grad))\n" + _UPDATE),
    "sign steps": (_UPDATE, "        p.data -= 0.01 * ((p.grad > 0) - (p.grad < 0))\n"),
    "a decaying rate": ("rate * p.grad", "0.1 * 0.8 ** step * p.grad"),
    "clearing after the update": (_CLEAR, "", _UPDATE, _UPDATE + "        p.grad = 0.0\n"),
    "several passes for one update": (
        _LOSS,
        "",
        "    loss.backward()\n",
        "    for x, y in batch:\n        loss = (n(x) - y) ** 2\n        loss.backward()\n",
    ),
    "two losses for one update": (
        "    loss.backward()\n",
        "    loss.backward()\n    extra = sum(p * p for p in params) * 0.001\n    "
        "extra.backward()\n",
    ),
    "inputs as Values": (
        _LOOP,
        "xs = [[Value(x) for x in row] for row in xs]\nys = [Value(y) for y in ys]\n" + _LOOP,
    ),
    "a reward": (
        _LOSS,
        "    reward = sum(n(x) * y for x, y in batch)\n",
        "loss.backward",
        "reward.backward",
        "-= rate",
        "+= rate",
    ),
    "a negated loss": (
        _LOSS,
        "    total = sum((n(x) - y) ** 2 for x, y in batch) * -1\n",
        "loss.backward",
        "total.backward",
        "-= rate",
        "+= rate",
    ),
    "a converged model": (_LOOP, _TRAINED + _LOOP),
    "a converged model under Adam": (
        _UPDATE,
        _ADAM,
        _LOOP,
        f"m, v = {{}}, {{}}\n{_TRAINED}{_LOOP}",
    ),
    "two models in turn": (
        _LOOP,
        "models = [n, MLP(3, [3, 1])]\nfor step in range(80):\n    n = models[step // 40]\n    "
        "params = n.parameters()\n",
    ),
    "two models by turns": (
        _LOOP,
        "models = [n, MLP(3, [3, 1])]\nfor step in range(80):\n    n = models[step % 2]\n    "
        "params = n.parameters()\n",
    ),
    "new nodes for each update": (
        "    for p in params:\n" + _UPDATE,
        "    for each in (u for layer in n.layers for u in layer.neurons):\n        each.w = "
        "[Value(w.data - rate * w.grad) for w in each.w]\n        each.b = Value(each.b.data - "
        "rate * each.b.grad)\n",
    ),
    "a fixed first layer": ("params = n.parameters()", "params = n.parameters()[16:]"),
    "many samples for one update": (
        _LOSS,
        "",
        "    loss.backward()\n",
        "    for x, y in batch * 8:\n        loss = (n(x) - y) ** 2 * 0.1\n        loss.backward()\n",
        "range(40)",
        "range(3)",
    ),
    "a fresh start now and then": (
        _BATCH,
        _BATCH + "\n    for p in params * (step == 37):\n        p.data = random.uniform(-9, 9)",
    ),
    "L2": ("for x, y in batch)", "for x, y in batch) + sum(p * p for p in params) * 0.01"),
    "hinge": _HINGE,
    "softmax": _CLASSES,
    "ReLU": (
        *_RELUS,
        "rate = 0.03",
        "rate = 0.005",
        "self.b = Value(random.uniform(-1, 1))",
        "self.b = Value(0.5)",
    ),
}

# Each with its kind, and a piece of the line to look at.
BUGS = {
    "no zero_grad": ("accumulated", "backward()", (_CLEAR, "")),
    "zero_grad misses the biases": (
        "accumulated",
        "backward()",
        (_CLEAR, "    for p in params[:3]:\n        p.grad = 0.0\n"),
    ),
    "a rate that blows up": ("diverging", "p.data -=", (*_LINEAR, "rate = 0.03", "rate = 1.0")),
    "a rate that saturates": ("diverging", "p.data -=", ("rate = 0.03", "rate = 20.0")),
    "a rate that kills": (
        "diverging",
        "p.data -=",
        (
            *_RELUS,
            "rate = 0.03",
            "rate = 2.0",
            "self.b = Value(random.uniform(-1, 1))",
            "self.b = Value(0.5)",
        ),
    ),
    "plus for minus": ("ascending", "p.data +=", ("-= rate", "+= rate")),
    "plus for minus, unnamed": ("ascending", "p.data +=", ("-= rate", "+= rate", "loss", "total")),
    "a tiny rate": ("stalled", "p.data -=", ("rate = 0.03", "rate = 1e-6")),
    "a rebound name": ("frozen", "p = p -", ("p.data -= rate * p.grad", "p = p - rate * p.grad")),
    "biases left out": ("frozen", "p.data -=", ("[*each.w, each.b]", "each.w")),
    "cleared too early": (
        "frozen",
        "# clear",
        (_CLEAR, "", "    loss.backward()\n", "    loss.backward()\n" + _CLEAR),
    ),
    "a stale list": ("frozen", "p.data -=", (_LOOP, "n = MLP(3, [4, 4, 1])\n" + _LOOP)),
    "data between layers": (
        "detached",
        "",
        (
            "            x = layer(x)\n",
            "            x = layer([getattr(v, 'data', v) for v in x])\n",
        ),
    ),
    "data for the bias": ("detached", "", ("x)), self.b)", "x)), self.b.data)")),
    "data under a penalty": (
        "detached",
        "",
        (
            "            x = layer(x)\n",
            "            x = layer([getattr(v, 'data', v) for v in x])\n",
            "for x, y in batch)",
            "for x, y in batch) + sum(p * p for p in params) * 0.01",
        ),
    ),
    "data for the loss": ("detached", "", ("(n(x) - y) ** 2", "Value((n(x).data - y) ** 2)")),
    "a loss that is never reset": (
        "growing",
        "loss = loss +",
        (_LOOP, "loss = 0\nfor step in range(12):\n", "loss = sum(", "loss = loss + sum("),
    ),
    "an update after the loop": (
        "frozen",
        "p.data -=",
        ("    for p in params:\n" + _UPDATE, "for p in params:\n" + _UPDATE),
    ),
    "a forward pass before the loop": (
        "stale",
        "loss =",
        (_LOSS, "", _LOOP, _BATCH + "\n" + _LOSS[4:] + _LOOP),
    ),
    "equal weights": ("symmetric", "self.w =", ("random.uniform(-1, 1)", "0.3")),
    "zero weights": ("symmetric", "self.w =", ("random.uniform(-1, 1)", "0.0")),
    "softmax twice": ("loss", "v.exp()", (*_CLASSES, "softmax(n(x))", "softmax(softmax(n(x)))")),
    "a hinge with 0 and 1": (
        "loss",
        "-y * n(x)",
        (*_HINGE, "[1.0, -1.0, -1.0, 1.0]", "[1.0, 0.0, 0.0, 1.0]"),
    ),
    "targets out of reach": (
        "loss",
        "act.tanh()",
        ("[1.0, -1.0, -1.0, 1.0]", "[10.0, -4.0, -7.0, 12.0]"),
    ),
    "dead from the start": (
        "dead",
        "act.relu()",
        (*_RELUS, "self.b = Value(random.uniform(-1, 1))", "self.b = Value(-9.0)"),
    ),
}
NEEDS_MORE_OPERATIONS = (".relu()", ".exp()")


def program(engine, edits, seed):
    """None if this engine lacks an operation."""
    source = edited(PLAIN, *edits).replace("SEED", str(seed))
    lacking = engine == "side by side" and any(op in source for op in NEEDS_MORE_OPERATIONS)
    return None if lacking else RUN_ENGINES[engine] + source
