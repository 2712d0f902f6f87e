"""The tidying that anyone does by hand: no factors of 1, numbers first, like terms together.

Nothing is cancelled from a fraction, so a tidied formula has the same poles as before.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from autograd.analysis import maths
from autograd.analysis.maths import Maths

SMALL_DENOMINATOR = 4  # 1/(2x) reads better than 0.5/x, and 0.01/x better than 1/(100x)


class _Term(NamedTuple):
    """A number times some factors, over other factors."""

    size: Fraction
    above: tuple[Maths, ...] = ()
    below: tuple[Maths, ...] = ()


def sum_of_products(terms: Iterable[Iterable[Maths]]) -> Maths:
    """
    >>> a, b, half = maths.name("a"), maths.name("b"), maths.number(0.5)
    >>> terms = [[a, half], [maths.number(-1), b, b], [half, a], [maths.number(0), b]]
    >>> maths.write(sum_of_products(terms), maths.TEXT)
    'a − b^2'
    """
    sizes: dict[tuple[tuple[Maths, ...], tuple[Maths, ...]], Fraction] = {}
    for factors in terms:
        for size, above, below in _terms(Maths("product", "·", tuple(factors))):
            sizes[above, below] = sizes.get((above, below), Fraction(0)) + size
    whole = None
    first = next((key for key, size in sizes.items() if size > 0), None)  # a − b, and not −b + a
    for (above, below), size in sorted(sizes.items(), key=lambda term: term[0] != first):
        if size:
            term = _written(_Term(abs(size), above, below))
            if whole:
                whole = Maths("sum", "+" if size > 0 else "−", (whole, term))
            else:
                whole = term if size > 0 else Maths("negative", "−", (term,))
    return whole or maths.number(0)


def _terms(part: Maths) -> list[_Term]:
    """A sum with nothing but a sign in front of it loses its brackets."""
    size, above, below = term = _term(part)
    if abs(size) != 1 or below or [each.kind for each in above] != ["sum"]:
        return [term]
    found = []
    for n, each in enumerate(above[0].parts):
        sign = -size if n and above[0].text == "−" else size
        found += [inner._replace(size=inner.size * sign) for inner in _terms(each)]
    return found


def _term(part: Maths) -> _Term:
    kind, text, parts = part
    if kind == "number" and text[-1].isdigit():
        return _Term(Fraction(text))
    if kind == "negative":
        return _times([_Term(Fraction(-1)), _term(parts[0])])
    if kind == "power" and parts[1] == maths.number(-1):
        return _term(Maths("fraction", "", (maths.number(1), parts[0])))
    if kind == "product":
        return _times(map(_term, parts))
    if kind == "fraction" and (divisor := _term(parts[1])).size:
        return _times([_term(parts[0]), _Term(1 / divisor.size, divisor.below, divisor.above)])
    return _Term(Fraction(1), (part,))


def _times(terms: Iterable[_Term]) -> _Term:
    whole = _Term(Fraction(1))
    for size, above, below in terms:
        whole = _Term(whole.size * size, whole.above + above, whole.below + below)
    return whole


def _written(term: _Term) -> Maths:
    size, above, below = term.size, _with_powers(term.above), _with_powers(term.below)
    as_decimal = maths.constant(float(size), digits=maths.TYPED_DIGITS)
    least = SMALL_DENOMINATOR if below else 1
    if size.denominator > least and as_decimal.kind == "number":
        above.insert(0, as_decimal)
    else:
        top, bottom = (maths.constant(float(n)) for n in size.as_integer_ratio())
        if size.denominator > 1 and above and not below:
            return maths.joined("product", "·", [Maths("fraction", "", (top, bottom)), *above], 1)
        above, below = (
            [top] * (size.numerator > 1) + above,
            [bottom] * (size.denominator > 1) + below,
        )
    top, bottom = (maths.joined("product", "·", each, empty=1) for each in (above, below))
    return Maths("fraction", "", (top, bottom)) if below else top


def _with_powers(factors: tuple[Maths, ...]) -> list[Maths]:
    counted = Counter(factors).items()
    return [each if n == 1 else Maths("power", "", (each, maths.number(n))) for each, n in counted]
