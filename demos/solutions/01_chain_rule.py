"""Solutions for lesson 1. To see one marked, paste it over its blank in the lesson."""

# 1. There are three paths. Two go through c, one for each side of c·c, and each gives c × −3 = −6 ×
# −3 = 18. The third goes straight to a and gives 1.
answer_1 = 18 + 18 + 1

# 2. h is visited three times, holding 4, then 9, then 15, and each time it passes on three times
# what it holds. The true gradient is 3 × 15. A node with one user is visited once, when its
# gradient is already complete, so nothing is counted twice.
answer_2 = 3 * (4 + 9 + 15)


# 3. The root starts at 1. When a node's turn comes, all of its users have had theirs, so its
# gradient is complete and it is passed on just once.
def answer_3(nodes):
    grads = dict.fromkeys(nodes, 0.0)
    grads[nodes[0]] = 1.0
    for node in nodes:
        for operand, local in zip(node.operands, node.partials):
            grads[operand] += grads[node] * local
    return grads
