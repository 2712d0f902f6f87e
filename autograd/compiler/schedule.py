"""Grouping a tape's instructions into as few array operations as will do.

Instructions of one depth cannot depend on one another, so those with one operation run together.
Sums of products that share one side are a matrix product: that is all it takes to find a layer.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from autograd import ops
from autograd.analysis.evaluate import Instruction
from autograd.compiler.tape import Tape
from autograd.support.collecting import without_collecting

ONE = -1  # the slot of a 1 for each sample
# A matrix product is a call of its own, while small sums can all share one call. So where there
# are more than FEW_PRODUCTS, one that has a single row or under SMALLEST_GRID results is not made.
FEW_PRODUCTS, SMALLEST_GRID = 4, 4
NUMBERS_FOR_A_TAKE = 4  # for each sample: its index, position, address and result
Grid = list[list[int]]
Term = tuple[int, int, int]  # a result, and two slots whose product it gains


@dataclass(frozen=True)
class Group:
    """Instructions that run as one call. `operands` has a tuple for each of their `slots`.

    In a matrix product, each tuple is (*weights, *the inputs that they share, bias).
    """

    op: ops.Op
    slots: list[int]
    operands: list[tuple[int, ...]]
    matrix: bool = False


@dataclass(frozen=True)
class Products:
    """Adds the sum over samples of left[i]·right[j] to result[i][j]. With no grid, j = i."""

    left: list[int]
    right: list[int]
    results: Grid
    grid: bool


@dataclass(frozen=True)
class Choices:
    """Each sample adds its sources[i] to results[i][its index]. That is the gradient of `take`.

    An index that has no gradient to add to, or is not valid, leads to a spare result that comes
    after the tape's own. Each row ends with that one.
    """

    index: int
    sources: list[int]
    results: Grid


class Schedule:
    """With `summed`, the results are wanted only as sums over the samples."""

    @without_collecting()
    def __init__(self, tape: Tape, summed: bool) -> None:
        self.tape = tape
        # A slot varies if it depends on the sample. The others are computed once for a batch.
        self.varies = [True] * tape.inputs + [False] * tape.weights
        for instruction in tape.instructions:
            self.varies.append(any(map(self.varies.__getitem__, instruction.operands)))
        self.varies.append(True)  # ONE is −1, so it finds this last entry
        self.constants = {s: each.constant for s, each in tape.numbered() if not each.operands}
        self.zeros = {slot for slot, constant in self.constants.items() if constant == 0}
        self._absorbed: set[int] = set()  # slots that go straight into a sum, and are never stored
        # The slots that are 1 where an index is a certain number, with that index and number.
        self._picks = {
            slot: (operands[0], int(self.constants[operands[1]]))
            for slot, (op, operands, _) in tape.numbered()
            if op is ops.EQUAL and self.varies[slot] and operands[1] in self.constants
        }
        terms, self.choices = self._choices(self._terms() if summed else [])

        # A slot's address is its row among those of its kind. A group's rows are consecutive.
        self.address = {slot: slot for slot in range(tape.inputs)} | {ONE: tape.inputs}
        self.address |= {tape.inputs + n: n for n in range(tape.weights)}
        self.rows = {True: tape.inputs + 1, False: tape.weights}
        self._place(list(self.constants))
        self.groups: list[Group] = []
        for level in self._levels():
            for group in self._groups(level):
                self._place(group.slots)
                self.groups.append(group)
        self.products = self._products(terms)

    @property
    def numbers_a_sample(self) -> int:
        """At most this many are held for each sample, copies of operands included."""
        read = sum(map(self._read_by, self.groups))
        read += sum(2 * len(each.sources) for each in self.choices)
        read += sum(len(each.left) + len(each.right) for each in self.products)
        return self.rows[True] + read + (0 if self.products else len(self.tape.results))

    def _read_by(self, group: Group) -> int:
        operands = group.operands[0]
        if group.op is ops.TAKE and not any(self.varies[slot] for slot in operands[:-1]):
            return NUMBERS_FOR_A_TAKE * len(group.slots)  # the table is not copied for each sample
        return len(operands) * (1 if group.matrix else len(group.slots))

    def arrays(self) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """`varies` and `address`, to be indexed by many slots at once."""
        address = np.zeros(len(self.varies), dtype=np.intp)
        address[list(self.address)] = list(self.address.values())
        return np.array(self.varies), address

    def _place(self, slots: list[int]) -> None:
        for slot in slots:
            self.address[slot] = self.rows[self.varies[slot]]
            self.rows[self.varies[slot]] += 1

    def _terms(self) -> list[Term]:
        """Each result as a sum of products (result, a, b), which are not stored for each sample."""
        tape, uses, terms = self.tape, self.tape.uses(), []
        pending, leaf = list(enumerate(tape.results)), Instruction(ops.LEAF)
        as_result = Counter(tape.results if self._picks else ())
        for result, slot in pending:
            op, operands, _ = tape.instructions[slot - tape.given] if slot >= tape.given else leaf
            # A slot can be absorbed if nothing else reads it. When rows of two tables are added
            # up, one slot is the gradient of a weight in each, and it can be absorbed twice.
            own = uses[slot] == 1 or (
                uses[slot] == as_result[slot] and not self._picks.keys().isdisjoint(operands)
            )
            if not own or op not in (ops.ADD, ops.TOTAL, ops.MUL, ops.DOT):
                terms.append((result, slot, ONE))
                continue
            self._absorbed.add(slot)
            if op is ops.MUL:  # as the gradient of nearly every weight is
                terms.append((result, operands[0], operands[1]))
                continue
            xs, ys, addends = ops.factors(op, operands)
            terms += [(result, a, b) for a, b in zip(xs, ys)]
            pending += [(result, operand) for operand in addends]
        return [(result, a, b) for result, a, b in terms if not (a in self.zeros and b == ONE)]

    def _choices(self, terms: list[Term]) -> tuple[list[Term], list[Choices]]:
        """Split off the terms that are 0 unless an index picks them: only those need be added."""
        if not (terms and self._picks):
            return terms, []
        others, repeats = [], Counter[tuple[int, int]]()
        tables: dict[int, dict[tuple[int, int], dict[int, int]]] = defaultdict(dict)
        for result, a, b in terms:
            source, pick = (b, a) if a in self._picks else (a, b)
            if pick in self._picks:
                index, number = self._picks[pick]
                repeats[source, pick] += 1
                tables[index].setdefault((source, repeats[source, pick]), {})[number] = result
            else:
                others.append((result, a, b))

        choices, spare = [], len(self.tape.results)
        for index, rows in tables.items():
            numbers = range(max(map(max, rows.values())) + 2)
            results = [[row.get(n, spare) for n in numbers] for row in rows.values()]
            choices.append(Choices(index, [source for source, _ in rows], results))
        read = {source for source, _ in repeats}.union(tables)
        for slot, instruction in self.tape.numbered():
            read.update(() if slot in self._absorbed else instruction.operands)
        self._absorbed |= self._picks.keys() - read
        return others, choices

    def _levels(self) -> list[list[tuple[int, Instruction]]]:
        """The instructions by depth, so that each level reads only the levels before it."""
        depths = self.tape.depths
        levels = defaultdict(list)
        for slot, instruction in self.tape.numbered():
            if instruction.operands and slot not in self._absorbed:
                levels[depths[slot]].append((slot, instruction))
        return [levels[depth] for depth in sorted(levels)]

    def _groups(self, level: list[tuple[int, Instruction]]) -> list[Group]:
        varies, address = self.varies, self.address
        alike: dict[tuple[ops.Op, Hashable], list[tuple[int, tuple[int, ...]]]] = defaultdict(list)
        by_inputs: dict[Hashable, list[tuple[int, tuple[int, ...]]]] = defaultdict(list)
        for slot, (op, operands, _) in level:
            xs, ys, _ = ops.factors(op, operands)
            pairs = list(zip(xs, ys)) if op is ops.DOT else []
            if pairs and all(varies[a] != varies[b] for a, b in pairs):
                pairs = [(b, a) if varies[a] else (a, b) for a, b in pairs]
                weights, inputs = zip(*sorted(pairs, key=lambda pair: address[pair[1]]))
                by_inputs[inputs].append((slot, (*weights, *inputs, operands[-1])))
            else:
                alike[op, tuple([varies[each] for each in operands])].append((slot, operands))

        def group(op: ops.Op, members: list[tuple[int, tuple[int, ...]]], matrix: bool) -> Group:
            # Sorted by their operands' addresses, so that those can often be read without a copy.
            members.sort(key=lambda member: [address[slot] for slot in member[1][:3]])
            return Group(op, [slot for slot, _ in members], [each for _, each in members], matrix)

        groups = []
        for members in by_inputs.values():
            if len(members) == 1 and len(by_inputs) > FEW_PRODUCTS:
                alike[ops.DOT, tuple([varies[each] for each in members[0][1]])] += members
            else:
                groups.append(group(ops.DOT, members, matrix=True))
        return groups + [group(key[0], members, False) for key, members in alike.items()]

    def _products(self, terms: list[Term]) -> list[Products]:
        """Left factors that meet the same right factors form a grid, which is a matrix product."""
        varies, address = self.varies, self.address
        partners = defaultdict(list)
        loose = defaultdict(list)
        for result, a, b in terms:
            if varies[a] and varies[b]:
                partners[a, b == ONE].append((address[b], b, result))
            else:
                loose[varies[a], varies[b] and b != ONE, b == ONE].append((result, a, b))
        grids = defaultdict(list)
        for (a, _), row in sorted(partners.items(), key=lambda item: address[item[0][0]]):
            row.sort()
            grids[tuple([b for _, b, _ in row])].append((a, [result for *_, result in row]))

        products = []
        for right, rows in grids.items():
            if len(rows) * len(right) >= SMALLEST_GRID or len(grids) <= FEW_PRODUCTS:
                left = [a for a, _ in rows]
                products.append(Products(left, list(right), [each for _, each in rows], grid=True))
            else:
                loose[True, True, False] += [(r, a, b) for a, rs in rows for r, b in zip(rs, right)]
        for pairs in loose.values():
            results, left, right_ = map(list, zip(*sorted(pairs)))
            products.append(Products(left, right_, [[result] for result in results], grid=False))
        return products
