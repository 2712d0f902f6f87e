"""One sample's graph → a tape → NumPy calls for a batch, or Python source for one sample.

There is no derivative here and nothing about layers. The backward pass arrives as more graph,
from `calculus.backward_graph`.
"""
