"""The exception for invalid input, with the location of each problem as structured data."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from sfopt.common.messages import Message, Option, join_messages

MAX_PROBLEMS_SHOWN = 3


class Problem(NamedTuple):
    """One validation failure and its location."""

    text: str
    # The invalid key, such as "min.adf" or "weapons[2]": in `source`, or else in the request.
    field: str = ""
    # The file or ship that contains the problem, and the line number in it.
    source: str = ""
    line: int = 0
    # The request's option that named the source.
    option: str = ""

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> Message:
        """The location, outermost component first, followed by `text`."""
        components: list[object] = []
        if self.option:
            components.append(Option(self.option))
        if self.source:
            components.append(self.source)
        if self.line:
            components.append(f"line {self.line}")
        if self.field:
            name, _, key = self.field.partition(".")
            is_option = not (self.source or self.line)
            components.append(Option(name, key=key or None) if is_option else self.field)
        return join_messages([*components, self.text], ": ")


class InputError(ValueError):
    """Invalid input. `problems` lists each failure and its location; the message is one line."""

    def __init__(self, *problems: str | Problem, field: str = "", line: int = 0) -> None:
        self.problems = tuple(
            problem if isinstance(problem, Problem) else Problem(problem, field, line=line)
            for problem in problems
        )
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return self.message

    @property
    def field(self) -> str:
        """The field of the first problem."""
        return self.problems[0].field

    @property
    def message(self) -> Message:
        """The first `MAX_PROBLEMS_SHOWN` problems, with the first one's file named only once."""
        first = self.problems[0]
        messages: list[str] = [first.message]
        for problem in self.problems[1:MAX_PROBLEMS_SHOWN]:
            if problem.source and problem.source == first.source:
                messages.append(Message("{}: {}", problem.field, problem.text))
            else:
                messages.append(problem.message)
        if omitted_count := len(self.problems) - len(messages):
            messages.append(f"{omitted_count} more")
        return join_messages(messages, "; also ")


@contextmanager
def map_problems(transform: Callable[[Problem], Problem]) -> Iterator[None]:
    """Apply `transform` to each problem of an `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(*map(transform, error.problems)) from None


def annotate_field(field: str) -> AbstractContextManager[None]:
    """Attribute each problem raised in the block to `field`, or to a file that `field` names."""

    def annotate_problem(problem: Problem) -> Problem:
        if problem.source:
            return problem._replace(option=field)
        return problem._replace(field=".".join(filter(None, [field, problem.field])))

    return map_problems(annotate_problem)


def annotate_source(source: object) -> AbstractContextManager[None]:
    """Attribute each problem raised in the block to `source`, unless it already has a source."""
    return map_problems(
        lambda problem: problem._replace(source=problem.source or str(source), option="")
    )


def annotate_line(line: int) -> AbstractContextManager[None]:
    """Attribute each problem raised in the block to `line`, unless it already has a line."""
    return map_problems(lambda problem: problem._replace(line=problem.line or line))
