"""The loops that a plan calls. None depends on the size of a graph: lists say where to work.

All numbers are in one array, `memory`. A *row* there holds one slot for a tile of samples, and has
room for a whole number of vectors. Lanes past the last sample are computed too, from whatever
they hold, but they are never added to a sum or used as an address.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autograd import ops
from autograd.compiler.backends.llvm.arithmetic import OPERATIONS, multiply_add
from autograd.compiler.backends.llvm.writer import (
    FLOAT,
    INTEGER,
    POINTER,
    SHORT,
    Function,
    Operand,
    Register,
    Variable,
)

LINE = 8  # numbers in a line of the cache


class Kernel(Function):
    """A loop that is being written. It runs on `samples` rows of `table`, which `chosen` lists.

    A call's own arguments are 32-bit integers. A list is given by where it starts among them.
    """

    def __init__(self, lanes: int, varies: bool = True) -> None:
        super().__init__("run", [POINTER, POINTER, INTEGER, POINTER, POINTER, POINTER])
        self.memory, given, self.samples, self.chosen, self.table, self.out = self.arguments
        self._given, self._read = List(self, given), 0
        self.lanes, self.varies = lanes if varies else 1, varies
        self.numbers = FLOAT.times(self.lanes)

    def take_number(self) -> Register:
        self._read += 1
        return self._given[self._read - 1]

    def take_list(self) -> List:
        return self._given.after(self.take_number())

    @contextmanager
    def records(self, length: Operand) -> Iterator[List]:
        """Takes a list's size and the list, and goes through it `length` items at a time."""
        size, items = self.take_number(), self.take_list()
        with self.loop(size, length) as start:
            yield items.after(start)

    @contextmanager
    def each_vector(self) -> Iterator[Register]:
        with self.loop(self.samples if self.varies else self.samples.like(1), self.lanes) as sample:
            yield sample

    def first_lanes(self, count: Register) -> Register:
        places = self.vector([count.like(n) for n in range(self.lanes)])
        return places < count.repeated(self.lanes)

    def table_row(self, table: Register, sample: Register, width: Register) -> Register:
        return table + (self.chosen + sample).load(INTEGER) * width


class List:
    def __init__(self, kernel: Kernel, start: Register) -> None:
        self._kernel, self._start = kernel, start

    def __getitem__(self, n: Operand) -> Register:
        return self._start.at(n, SHORT).load(SHORT).cast("sext", INTEGER)

    def after(self, n: Operand) -> List:
        return List(self._kernel, self._start.at(n, SHORT))

    def place(self, n: Operand) -> Register:
        """The item, as a place in memory."""
        return self._kernel.memory + self[n]


def _add_to(place: Register, number: Register) -> None:
    place.store(place.load(number.type) + number)


# --- Operations ---


def elementwise(lanes: int, varies: bool, *operations: ops.Op) -> str:
    """Applies each operation to the same operands. It takes records of (*outs, *operands).

    What they have in common, as tanh and its slope have an exponential, is computed once.
    """
    k, count = Kernel(lanes, varies), len(operations)
    with k.records(length := count + len(operations[0].derivatives)) as record:
        places = [record.place(n) for n in range(length)]
        with k.each_vector() as s:
            operands = [(place + s).load(k.numbers) for place in places[count:]]
            for op, out in zip(operations, places):
                (out + s).store(OPERATIONS[op](*operands))
    return k.finish()


def dots(lanes: int, varies: bool) -> str:
    """Sums of products. It takes a record's length, and records of (out, bias, x₁, y₁, x₂, …)."""
    k = Kernel(lanes, varies)
    length = k.take_number()
    with k.records(length) as record, k.each_vector() as s:
        total = Variable((record.place(1) + s).load(k.numbers))
        with k.loop(length, 2, start=2) as n:
            x, y = ((record.place(each) + s).load(k.numbers) for each in (n, n + 1))
            total.now += x * y
        (record.place(0) + s).store(total.now)
    return k.finish()


def _position(index: Register, count: Register) -> Register:
    """The index as an integer if it is a whole number below `count`, and otherwise `count`."""
    most = count.cast("sitofp", FLOAT)
    whole = ((index >= 0) & (index < most)).choose(index, most).cast("fptosi", INTEGER)
    return whole.cast("sitofp", FLOAT).equals(index).choose(whole, count)


def takes(lanes: int, varies: bool, values_vary: bool) -> str:
    """Look-ups. It takes the number of values, and records of (out, index, *values, a NaN)."""
    k = Kernel(1, varies)
    count = k.take_number()
    with k.records(count + 3) as record:
        out, index, values = record.place(0), record.place(1), record.after(2)
        with k.each_vector() as s:
            chosen = values.place(_position((index + s).load(), count))
            (out + s).store((chosen + (s if values_vary else 0)).load())
    return k.finish()


def spread(lanes: int) -> str:
    """Gives every sample in a row the same number. It takes records of (row, number)."""
    k = Kernel(lanes)
    with k.records(2) as record:
        row, number = record.place(0), record.place(1).load().repeated(lanes)
        with k.each_vector() as s:
            (row + s).store(number)
    return k.finish()


def matrix_product(lanes: int, height: int, over_samples: bool) -> str:
    """C[i][j] = bias[i] + Σₙ A[i][n]·B[n][j], with `height` values of i in registers at once.

    A[i][n] is at a_rows[i] + a_columns[n]. In a layer j is the sample, and `size` counts n. With
    `over_samples` n is the sample, `size` counts j, and the sums are added to what C holds.
    """
    k = Kernel(lanes)
    size, rows = k.take_number(), k.take_number()
    a_rows, c_rows, biases, a_columns, b_rows = (k.take_list() for _ in range(5))
    depth, width = (k.samples, size) if over_samples else (size, k.samples)
    with k.loop(rows, height) as first:
        block = [first + n for n in range(height)]
        starts = [a_rows.place(i) for i in block]
        with k.loop(width, lanes) as j:
            zero, b_start = k.constant(0, k.numbers), k.memory + j
            sums = [
                Variable(zero if over_samples else biases.place(i).load().repeated(lanes))
                for i in block
            ]
            for i in block if over_samples else ():  # C comes into the cache while we make the sums
                for ahead in range(LINE - 1, max(LINE, lanes), LINE):
                    (c_rows.place(i) + j + ahead).prefetch()
            with k.loop(depth) as n:
                b, column = (b_start + b_rows[n]).load(k.numbers), a_columns[n]
                for total, start in zip(sums, starts):
                    total.now = multiply_add((start + column).load().repeated(lanes), b, total.now)
            for total, i in zip(sums, block):
                if over_samples:  # lanes past the row's end would spoil other results
                    _add_to(c_rows.place(i) + j, k.first_lanes(width - j).choose(total.now, 0))
                else:
                    (c_rows.place(i) + j).store(total.now)
    return k.finish()


# --- Sums over the samples ---


def clear(lanes: int) -> str:
    """Writes zeros. It takes where to start, and how many, and rounds that up to whole vectors."""
    k = Kernel(lanes)
    start, size = k.memory + k.take_number(), k.take_number()
    with k.loop(size, lanes) as n:
        (start + n).store(k.constant(0, k.numbers))
    return k.finish()


def add_products(lanes: int) -> str:
    """Adds Σ a·b over the samples to a result. It takes records of (result, a, b)."""
    k = Kernel(lanes)
    whole = (k.samples - 1) & -lanes  # the last vector starts here, and may not be full
    used = k.first_lanes(k.samples - whole)
    with k.records(3) as record:
        result, a, b = map(record.place, range(3))
        total = Variable(used.choose((a + whole).load(k.numbers) * (b + whole).load(k.numbers), 0))
        with k.loop(whole, lanes) as s:
            total.now += (a + s).load(k.numbers) * (b + s).load(k.numbers)
        sums = total.now
        while (half := sums.type.lanes // 2) > 1:
            sums = sums.shuffled(range(half)) + sums.shuffled(range(half, 2 * half))
        _add_to(result, sums.lane(0) + sums.lane(1))
    return k.finish()


def add_once(lanes: int, for_each_sample: bool) -> str:
    """Like `add_products`, where a and b are the same for every sample."""
    k = Kernel(1)
    times = k.samples.cast("sitofp", FLOAT) if for_each_sample else k.constant(1)
    with k.records(3) as record:
        _add_to(record.place(0), record.place(1).load() * record.place(2).load() * times)
    return k.finish()


def add_to_chosen(lanes: int) -> str:
    """Adds each sample's number to the result that its index picks.

    It takes the index's row, its limit, and records of (a row, *the results, a spare result).
    """
    k = Kernel(1)
    index, count = k.memory + k.take_number(), k.take_number()
    with k.records(count + 2) as record:
        source, results = record.place(0), record.after(1)
        with k.each_vector() as s:
            _add_to(results.place(_position((index + s).load(), count)), (source + s).load())
    return k.finish()


# --- Between a row for each sample and a row for each slot ---

Rows = Callable[[Register], Register]


def _transpose(k: Kernel, source: Rows, height: Register, target: Rows, width: Register) -> None:
    """target(j)[i] = source(i)[j], four by four and then the edges. It touches nothing else."""
    most_rows, most_columns = height & -4, width & -4
    with k.loop(most_rows, 4) as i:
        rows = [source(i + n) for n in range(4)]
        with k.loop(most_columns, 4) as j:
            a, b, c, d = ((row + j).load(FLOAT.times(4)) for row in rows)
            for n in range(4):
                pair = [n % 2, n % 2 + 4, n % 2 + 2, n % 2 + 6]
                half = [2, 3, 6, 7] if n // 2 else [0, 1, 4, 5]
                (target(j + n) + i).store(a.shuffled(pair, b).shuffled(half, c.shuffled(pair, d)))
        with k.loop(width, start=most_columns) as j:
            (target(j) + i).store(k.vector([(row + j).load() for row in rows]))
    with k.loop(height, start=most_rows) as i, k.loop(width) as j:
        (target(j) + i).store((source(i) + j).load())


def read_table(lanes: int) -> str:
    """Loads the inputs. It takes the table's width, the first one's row, and the rows' spacing."""
    k = Kernel(lanes)
    width, first, spacing = k.take_number(), k.memory + k.take_number(), k.take_number()
    _transpose(
        k, lambda s: k.table_row(k.table, s, width), k.samples, lambda j: first + j * spacing, width
    )
    return k.finish()


def write_results(lanes: int) -> str:
    """Copies each sample's results to `out`. It takes how many there are, and their rows."""
    k = Kernel(lanes)
    count, rows = k.take_number(), k.take_list()
    _transpose(k, rows.place, count, lambda s: k.table_row(k.out, s, count), k.samples)
    return k.finish()


def by_sample(lanes: int) -> str:
    """Gathers each sample's numbers. It takes how many rows, the rows, and each sample's place."""
    k = Kernel(lanes)
    count, rows, targets = k.take_number(), k.take_list(), k.take_list()
    _transpose(k, rows.place, count, targets.place, k.samples)
    return k.finish()
