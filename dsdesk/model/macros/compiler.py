"""Compiles a macro once into closures. Nothing in its text is ever run as Python."""

import decimal
import difflib
from collections.abc import Callable
from typing import Any

from lark import Token, Tree

from dsdesk.model.macros import patterns
from dsdesk.model.macros.functions import FUNCTIONS, Function, as_pattern
from dsdesk.model.macros.grammar import parsed
from dsdesk.model.macros.operators import OPERATORS
from dsdesk.model.macros.values import (
    MAX_DIGITS,
    NOTHING,
    MacroError,
    array_of,
    as_array,
    as_number,
    as_text,
    as_truth,
    check_length,
    is_null,
)
from dsdesk.model.wording import counted

VALUE, INDEX = "value", "index"
MAX_NESTING = 60
# For one value, in characters handled. A turn of a loop costs by the length of its body.
MAX_EFFORT = 20_000_000
_EFFORT_PER_CHARACTER = 20

# The variables, by their folded names. It also holds the effort that is left.
Scope = dict[str, Any]
Node = Callable[[Scope], Any]

_EFFORT = " effort"
_CONSTANTS = {"true": True, "false": False, "null": None}
_CONTROLS = {"If": 2, "IfElse": 3, "ForEachItem": 2, "ForEach": 2}
_SPELLINGS = {name.casefold(): name for name in (*FUNCTIONS, *_CONTROLS)}
_CHANGING = {"NewGuid", "Now", "Today"}
_TEXT_STEPS = {"Trim", "TrimStart", "TrimEnd", "ToUpper", "ToLower"}
_FAULTS = (ValueError, ArithmeticError, RecursionError)


class Macro:
    def __init__(self, source: str) -> None:
        """Raises MacroError."""
        compiler = _Compiler()
        self._root = compiler.node(tree := parsed(source))
        # The variables that it must be given, by folded name, with where each is first used.
        self.inputs = compiler.inputs
        # The same values always give the same result.
        self.is_repeatable = _CHANGING.isdisjoint(compiler.called)
        # If all that it does is to trim @Value or change its case: those steps, innermost first.
        self.text_steps = _text_steps(tree)

    def __call__(self, variables: Scope) -> Any:
        """It changes `variables`. Raises MacroError."""
        variables[_EFFORT] = MAX_EFFORT
        original = variables.get(VALUE)
        result = self._root(variables)
        return original if result is NOTHING else result


def _text_steps(tree: Tree[Token]) -> list[Callable[[str], str]]:
    steps: list[Callable[[str], str]] = []
    while tree.data == "call" and len(tree.children) == 2:
        typed, argument = tree.children
        if (name := _SPELLINGS[str(typed).casefold()]) not in _TEXT_STEPS or not isinstance(argument, Tree):
            return []
        steps.insert(0, FUNCTIONS[name].work)
        tree = argument
    return steps if tree.data == "variable" and str(tree.children[0]).casefold() == f"@{VALUE}" else []


def _fault(error: Exception, place: int, subject: str = "") -> MacroError:
    problem = str(error)
    if isinstance(error, decimal.DecimalException):
        problem = f"the number needs more than {MAX_DIGITS} digits"
    elif not isinstance(error, ValueError):
        problem = "the result is out of range"
    return MacroError(f"in {subject}, {problem}" if subject else problem, place)


def _guarded(work: Callable[[Any], Any], operand: Node, place: int) -> Node:
    def guarded(scope: Scope) -> Any:
        try:
            return work(operand(scope))
        except _FAULTS as error:
            raise _fault(error, place) from None

    return guarded


def _spend(scope: Scope, effort: int, place: int) -> None:
    scope[_EFFORT] -= effort
    if scope[_EFFORT] < 0:
        raise MacroError("it does too much work for one value", place)


def _weight(value: Any) -> int:
    if type(value) is list:
        return sum(_weight(item) + _EFFORT_PER_CHARACTER for item in value)
    return len(value) if type(value) is str else 0


def _place(tree: Tree[Token]) -> int:
    return tree.meta.start_pos


class _Compiler:
    def __init__(self) -> None:
        self.inputs: dict[str, int] = {}
        self.called: set[str] = set()
        self._assigned: set[str] = set()
        self._depth = 0

    def node(self, tree: Tree[Token]) -> Node:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise MacroError(f"it is nested more than {MAX_NESTING} levels deep", _place(tree))
        try:
            node: Node = getattr(self, f"_{tree.data}")(_place(tree), *tree.children)
        except _FAULTS as error:
            raise _fault(error, _place(tree)) from None
        self._depth -= 1
        return node

    def _truth(self, tree: Tree[Token]) -> Node:
        return _guarded(as_truth, self.node(tree), _place(tree))

    def _number(self, _at: int, *tokens: Token) -> Node:
        number = as_number("".join(tokens))
        return lambda _scope: number

    def _text(self, _at: int, token: Token) -> Node:
        text = token[1:-1].replace(token[0] * 2, token[0])
        return lambda _scope: text

    def _pattern(self, _at: int, token: Token) -> Node:
        text = str(token)
        return lambda _scope: text

    def _constant(self, at: int, name: Token) -> Node:
        if name.casefold() not in _CONSTANTS:
            raise MacroError(f"{name[:40]} is unknown; text needs quotes, and a variable an @", at)
        value = _CONSTANTS[name.casefold()]
        return lambda _scope: value

    def _variable(self, at: int, token: Token) -> Node:
        name = token[1:].casefold()
        if name not in self._assigned:
            self.inputs.setdefault(name, at)

        def read(scope: Scope) -> Any:
            value = scope.get(name)
            _spend(scope, _weight(value), at)
            return value

        return read

    def _assignment(self, _at: int, target: Token, tree: Tree[Token]) -> Node:
        name, value = target[1:-1].strip().casefold(), self.node(tree)
        self._assigned.add(name)

        def assign(scope: Scope) -> Any:
            if (result := value(scope)) is not NOTHING:
                scope[name] = result
            return scope.get(name)

        return assign

    def _block(self, _at: int, *trees: Tree[Token]) -> Node:
        statements = [*map(self.node, trees)]
        return lambda scope: [statement(scope) for statement in statements][-1]

    def _array(self, at: int, *trees: Tree[Token]) -> Node:
        items = [*map(self.node, trees)]
        return _guarded(array_of, lambda scope: [item(scope) for item in items], at)

    def _negation(self, _at: int, _sign: Token, tree: Tree[Token]) -> Node:
        operand = self._truth(tree)
        return lambda scope: not operand(scope)

    def _logic(self, _at: int, head: Tree[Token], *tail: Any) -> Node:
        first = self._truth(head)
        rest = [
            (sign.type == "AND", self._truth(tree)) for sign, tree in zip(tail[::2], tail[1::2], strict=True)
        ]

        def logic(scope: Scope) -> Any:
            result = first(scope)
            for is_and, operand in rest:
                if result is is_and:
                    result = operand(scope)
            return result

        return logic

    def _chain(self, _at: int, head: Tree[Token], *tail: Any) -> Node:
        first, rest = self.node(head), []
        for sign, tree in zip(tail[::2], tail[1::2], strict=True):
            rest.append((OPERATORS[sign.lower()], self.node(tree), sign.start_pos))
            if sign == "~":
                self._try_pattern(patterns.wildcards_or_expression, tree)

        def chain(scope: Scope) -> Any:
            result = first(scope)
            for apply, operand, place in rest:
                try:
                    result = apply(result, operand(scope))
                except _FAULTS as error:
                    raise _fault(error, place) from None
            return result

        return chain

    _comparison = _sum = _product = _chain

    def _try_pattern(self, read: Callable[[str], object], tree: Tree[Token]) -> None:
        """One that is written out is refused now, and not at the first row."""
        if tree.data in ("text", "pattern"):
            _guarded(lambda text: read(as_text(text)), self.node(tree), _place(tree))({})

    def _call(self, at: int, typed: Token, *trees: Tree[Token]) -> Node:
        if not (name := _SPELLINGS.get(typed.casefold())):
            near = difflib.get_close_matches(typed.casefold(), _SPELLINGS, 1)
            guess = f"; is {_SPELLINGS[near[0]]} meant?" if near else ""
            raise MacroError(f"there is no function {typed[:40]}{guess}", at)
        self.called.add(name)
        function = FUNCTIONS.get(name)
        most = len(function.readers) if function else _CONTROLS[name]
        least = most - (function.optional if function else 0)
        if not least <= len(trees) <= most:
            raise MacroError(
                f"{name} takes {f'{least} to ' if least < most else ''}{counted(most, 'argument')}", at
            )
        if function:
            return self._function(at, name, function, trees)
        return self._choice(*trees) if name.startswith("If") else self._loop(at, *trees)

    def _function(self, at: int, name: str, function: Function, trees: tuple[Tree[Token], ...]) -> Node:
        work, readers, _optional, takes_null = function
        arguments = [*map(self.node, trees)]
        if as_pattern in readers:
            self._try_pattern(as_pattern, trees[readers.index(as_pattern)])

        def call(scope: Scope) -> Any:
            values = [argument(scope) for argument in arguments]
            if values and not takes_null and is_null(values[0]):
                return None
            try:
                result = work(*[read(value) for read, value in zip(readers, values, strict=False)])
                if type(result) is str:
                    check_length(len(result))
            except _FAULTS as error:
                raise _fault(error, at, name) from None
            _spend(scope, _weight(result), at)
            return result

        return call

    def _choice(self, test: Tree[Token], *branches: Tree[Token]) -> Node:
        condition = self._truth(test)
        then, otherwise, *_ = [*map(self.node, branches), lambda _scope: NOTHING]
        return lambda scope: then(scope) if condition(scope) else otherwise(scope)

    def _loop(self, at: int, source: Tree[Token], step: Tree[Token]) -> Node:
        items = _guarded(lambda value: None if is_null(value) else as_array(value), self.node(source), at)
        outside = {VALUE, INDEX} - self._assigned
        self._assigned |= outside
        body, cost = self.node(step), _EFFORT_PER_CHARACTER * (step.meta.end_pos - _place(step))
        self._assigned -= outside

        def loop(scope: Scope) -> list[Any] | None:
            if (array := items(scope)) is None:
                return None
            before, results = {name: scope.get(name) for name in (VALUE, INDEX)}, []
            for index, item in enumerate(array, 1):
                _spend(scope, cost, at)
                scope[VALUE], scope[INDEX] = item, index
                results.append(item if (result := body(scope)) is NOTHING else result)
            scope.update(before)
            return results

        return _guarded(lambda results: results and array_of(results), loop, at)
