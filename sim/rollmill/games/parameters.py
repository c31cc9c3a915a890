"""The base of every game's parameters, and the field types that they share."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError

from rollmill._errors import ConfigError
from rollmill.parsing.names import choose, quoted, read_table
from rollmill.parsing.numbers import read_switch, read_whole


class Parameters(BaseModel):
    """Give each field a default, a description and a reader that raises ConfigError."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def read(cls, table: Mapping[str, Any]) -> Self:
        try:
            given = read_table(table, cls.model_fields).items()
            return cls.model_validate({key: value for key, value in given if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error", first["msg"].lower())
            raise ConfigError(": ".join(map(str, (*first["loc"], cause)))) from None


def reader(read: Callable[[Any], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(value))


def whole(least: int, most: int) -> PlainValidator:
    return reader(partial(read_whole, least=least, most=most))


def one_of(kind: str, names: Collection[str]) -> PlainValidator:
    return reader(lambda name: choose(kind, name, names))


def read_list(value: object, example: str, most: int) -> list[Any]:
    if isinstance(value, range | np.ndarray):
        value = np.atleast_1d(value[: most + 1] if isinstance(value, range) else value).tolist()
    if not isinstance(value, list | tuple) or not value:
        raise ConfigError(f"expected a list such as {example}, not {quoted(value)}")
    if len(value) > most:
        raise ConfigError(f"the list may have {most:,} entries at most")
    return list(value)


Switch = Annotated[bool, reader(read_switch)]
