"""Terms as parameter names, and back: "u(t-1)^2*y(t-2)", "flow: 1", "#2 y(t-1)"."""

import re
from collections.abc import Sequence
from itertools import groupby

from freerun.core import FreerunError
from freerun.data.dataset import Dataset
from freerun.methods.narx.options import MAX_DEGREE, MAX_TERMS
from freerun.numerics.monomials import Term

Equations = tuple[tuple[Term, ...], ...]
"""The terms of each output."""


def in_order(terms: Sequence[Term] | set[Term]) -> tuple[Term, ...]:
    return tuple(sorted(set(terms), key=lambda term: (len(term), term)))


def names_of(members: Sequence[Equations], data: Dataset) -> tuple[str, ...]:
    channels, names = data.inputs + data.outputs, []
    for number, equations in enumerate(members, 1):
        for output, terms in zip(data.outputs, equations, strict=True):
            head = f"#{number} " * (len(members) > 1) + f"{output.name}: " * (len(equations) > 1)
            for term in terms:
                powers = ((*factor, len(list(same))) for factor, same in groupby(term))
                factors = (
                    f"{channels[s].name}(t{f'-{lag}' * bool(lag)}){f'^{power}' * (power > 1)}"
                    for s, lag, power in powers
                )
                names.append(head + ("*".join(factors) or "1"))
    return tuple(names)


def parse_terms(texts: str | Sequence[str], data: Dataset) -> list[Equations]:
    """The equations of each member."""
    names, inputs = [c.name for c in data.inputs + data.outputs], len(data.inputs)
    anyone, outputs = ("|".join(map(re.escape, each)) for each in (names, names[inputs:]))
    head = re.compile(rf"\s*(?:#(\d)\s+)?(?:({outputs})\s*:)?")
    factor = re.compile(rf"\s*({anyone})\(t(?:\s*[-−]\s*(\d{{1,6}}))?\)(?:\^(\d))?\s*\*?")
    members: dict[str | None, list[list[Term]]] = {}
    for text in [texts] if isinstance(texts, str) else texts:
        opening = head.match(text)
        assert opening
        rest, term = text[opening.end() :], []
        while match := factor.match(rest):
            term += [(names.index(match[1]), int(match[2] or 0))] * int(match[3] or 1)
            rest = rest[match.end() :]
        if rest.strip() != ("" if term else "1") or len(term) > MAX_DEGREE:
            raise FreerunError(
                f"'{text:.60}' is not a term. Write 1, or up to {MAX_DEGREE} factors as in "
                f"{names[0]}(t-1)^2*{names[-1]}(t-2). The signals are: {', '.join(names)}."
            )
        if any(signal >= inputs and not lag for signal, lag in term):
            raise FreerunError(f"'{text}' holds a present output. Give it a lag, as in (t-1).")
        if not opening[2] and len(data.outputs) > 1:
            raise FreerunError(f"Say whose term '{text}' is, as in '{names[-1]}: {text}'.")
        equations = members.setdefault(opening[1], [[] for _ in data.outputs])
        equations[names.index(opening[2] or names[-1]) - inputs].append(tuple(sorted(term)))
    sizes = [len(terms) for equations in members.values() for terms in equations]
    if not sizes or not 0 < min(sizes) <= max(sizes) <= MAX_TERMS:
        raise FreerunError(f"terms needs from 1 to {MAX_TERMS} terms for each output.")
    return [tuple(map(in_order, equations)) for equations in members.values()]
