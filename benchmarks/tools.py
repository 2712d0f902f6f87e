"""The debugging tools on the two-moons loss, in units of one forward and backward pass."""

from common import duration, moons, moons_loss, seconds, table

from autograd import diagnose, explain, steps
from nn import MLP


def main():
    model = MLP(2, [16, 16, 1], seed=0)
    tools = {
        "steps": lambda loss: list(steps(loss)),
        "explain": lambda loss: str(explain(loss, model.parameters()[0])),
        "diagnose": lambda loss: str(diagnose(loss)),
    }
    rows = {name: [name] for name in tools}
    for samples in (100, 1000):
        X, y = moons(samples)
        one_pass = seconds(lambda X=X, y=y: moons_loss(model, X, y).backward(), repeats=3)
        loss = moons_loss(model, X, y)
        for name, tool in tools.items():
            took = seconds(lambda tool=tool, loss=loss: tool(loss), repeats=3)
            rows[name].append(f"{duration(took)}, {took / one_pass:.1f} passes")
    table(["tool", "100 samples (target: 30 passes)", "1,000 samples"], rows.values())


if __name__ == "__main__":
    main()
