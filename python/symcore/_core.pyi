from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

ARITY: dict[str, int]
AVAILABLE_KERNELS: list[str]
COLUMN_TRAITS: int
KERNELS: str
LONGEST_SPELLING: int
MOST_BASE_UNITS: int
MOST_COLUMNS: int
PAIR_TRAITS: int
PORTRAIT_COLUMNS: int
PARTS: list[str]
SYNONYMS: list[str]

class Expression:
    @staticmethod
    def parse(text: str, variables: Sequence[str], operators: Sequence[str] = ()) -> Expression: ...
    @property
    def operators(self) -> list[str]: ...
    @property
    def variables(self) -> list[str]: ...
    @property
    def complexity(self) -> int: ...
    def format(self, digits: int | Sequence[int]) -> str: ...
    def _columns(self) -> list[int]: ...
    def _nodes(self) -> list[tuple[str, int, tuple[Any, ...]]]: ...

_Powers = list[float] | None
_Array = NDArray[np.float64]

class Table:
    def __init__(
        self,
        X: _Array,
        y: _Array | None = None,
        weights: _Array | None = None,
        groups: NDArray[np.intp] | None = None,
        group_count: int = 1,
    ) -> None: ...

class Rules:
    def __init__(
        self,
        operators: Sequence[str],
        definitions: Sequence[str],
        maxsize: int,
        without: Sequence[str],
        nestings: Sequence[tuple[str, str, int]],
    ) -> None: ...

class Knowledge:
    def __init__(
        self,
        units: tuple[Sequence[_Powers], _Powers] | None,
        required: Sequence[int],
        rises: Mapping[int, bool],
        bounds: tuple[float, float],
    ) -> None: ...

class Loss:
    __members__: ClassVar[dict[str, Loss]]
    name: str

class Constant:
    name: str
    varies: bool
    def __init__(
        self,
        values: Sequence[float] | _Array,
        bounds: tuple[float, float] = ...,
        is_shared: bool | None = None,
        name: str = "",
    ) -> None: ...

class Model:
    constants: list[Constant]
    values: _Array
    title: str
    def __init__(
        self, formula: Expression, constants: Sequence[Constant], title: str = "", chance: float = 0
    ) -> None: ...
    def expression(self, names: Sequence[str], definitions: Sequence[str]) -> Expression: ...
    def differentiate(self, definitions: Sequence[str], table: Table) -> _Array: ...

class Template:
    def __init__(
        self, body: Expression, constants: Sequence[Constant], holes: Sequence[Sequence[Expression]]
    ) -> None: ...
    def fill(self, constants: Sequence[Constant], functions: Sequence[Model]) -> Model: ...
    def functions_in(self, model: Model) -> list[Model]: ...

class Task:
    def __init__(
        self,
        table: Table,
        rules: Rules,
        knowledge: Knowledge,
        template: Template | None,
        loss: Loss | None,
        unit_error: float,
        held_out: Table | None,
        left_out: int,
        textbook: Sequence[Model],
        limits_textbook: bool,
    ) -> None: ...

class Exponent:
    column: int
    simple: float
    estimate: float
    error: float

class Result:
    weight: float
    exponents: list[Exponent]
    model: Model
    loss: Loss
    length: float
    has_converged: bool
    is_guess: bool
    error: float
    r2: float
    holdout_r2: float | None
    root: _Array
    undetermined: list[bool]
    freedom: float
    deviation: float
    power: float
    knee: float
    correlation: float
    reduced_chi2: float | None

class Axis:
    column: int
    is_logarithmic: bool
    centre: float
    reach: float

class Doubt:
    base: Result
    axes: list[Axis]
    frequencies: _Array
    mean: _Array
    root: _Array
    deviation: float

class Results:
    listed: list[Result]
    by_size: list[int]
    rivals: list[int]
    doubts: list[Doubt]
    is_approximation: bool
    wild: list[int]

class _Driven:
    epoch: int
    evaluations: int
    is_exact: bool
    def run_epoch(self, most_evaluations: int, seconds: float, threads: int) -> None: ...
    def best(self) -> Model: ...
    def finish(self, seconds: float, threads: int) -> Results: ...

class PlainSearch(_Driven):
    def __init__(self, task: Task, population: int, seed: int) -> None: ...
    def seed(self, guesses: Sequence[Sequence[str]], share: float) -> None: ...
    def ranking(self, count: int) -> list[list[str]]: ...

class Search(_Driven):
    is_solved: bool
    has_stalled: bool
    is_direct: bool
    hole: int
    def __init__(
        self,
        task: Task,
        extreme_rows: NDArray[np.uintp],
        islands: int,
        seed: int,
        patience: int,
        guesses: Sequence[Model],
        earlier: Sequence[Model],
        seconds: float,
        threads: int,
    ) -> None: ...
    def view(self) -> tuple[_Array, _Array, _Array | None]: ...
    def seed(
        self, guesses: Sequence[Sequence[str]], hole: int, population: int, share: float
    ) -> None: ...
    def ranking(self, count: int, elsewhere: Sequence[bytes]) -> list[list[str]]: ...
    def plan_epoch(self, most_evaluations: int, seconds: float, threads: int) -> bytes: ...
    def conclude_epoch(self, reports: Sequence[bytes]) -> None: ...
    def screen(self, child: Expression, repeats: int) -> float: ...
    def founders(self, island: int) -> list[tuple[list[str] | None, bool]]: ...

class Worker:
    def __init__(self, rules: Rules) -> None: ...
    def work(
        self, orders: bytes, shard: int, shards: int, seconds: float, threads: int
    ) -> bytes: ...
    def populations(self) -> bytes: ...

_Law = tuple[Expression, Sequence[tuple[float, float, bool]]]

class Generator:
    def __init__(self, taught: Sequence[_Law], excluded: Sequence[_Law]) -> None: ...
    def batch(
        self, seed: int, first: int, count: int, threads: int
    ) -> tuple[NDArray[np.float32], list[list[str]]]: ...
    def table(
        self, seed: int, index: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], list[str]]: ...
    def excludes(self, law: Expression) -> bool: ...

def evaluate(
    expressions: tuple[Expression, ...], X: NDArray[np.floating[Any]], threads: int
) -> NDArray[np.floating[Any]]: ...
def evaluate_checked(
    expressions: tuple[Expression, ...], X: _Array, threads: int, ranges: _Array
) -> tuple[_Array, bool, bool]: ...
def consistent_number(value: float, error: float) -> Expression | None: ...
def extreme_rows(X: NDArray[np.float64]) -> NDArray[np.uintp]: ...
def vocabulary(variables: int, plain: bool = False) -> list[str]: ...
def repair(tokens: Sequence[str], variables: int) -> list[str]: ...
def spell(formula: Expression, plain: bool = False) -> list[str] | None: ...
def respell(tokens: Sequence[str], variables: int) -> list[str] | None: ...
def shape_key(law: Expression) -> int: ...
def invent_shapes(count: int, variables: int, seed: int) -> list[list[str]]: ...
def portrait(
    X: NDArray[np.float64], y: NDArray[np.float64]
) -> tuple[NDArray[np.float32], list[int]]: ...
def numbers(formula: Expression) -> list[float]: ...
def lift(formula: Expression, constants: Sequence[str]) -> Expression: ...
def substitute(
    formula: Expression, values: Mapping[str, float | Expression], names: Sequence[str]
) -> Expression: ...
def rename(formula: Expression, names: Sequence[str]) -> Expression: ...
def divisors(formula: Expression) -> list[Expression]: ...
def parse_template(
    text: str, variables: Sequence[str], operators: Sequence[str]
) -> tuple[Expression, dict[str, list[Expression]]]: ...
def read_definition(text: str) -> tuple[str, int]: ...
def units_of_numbers(
    formula: Expression, columns: Sequence[list[float] | None], target: list[float] | None
) -> list[list[float]] | None: ...
