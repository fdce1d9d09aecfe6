"""Reads an encoder's config.json, and refuses settings that our layers do not implement."""

import json
from copy import copy
from typing import Any

from keras_nli.errors import UserError
from keras_nli.storage import hub

_REQUIRED: Any = object()


class Config:
    """The settings of the encoder at `source`. A key whose value is null counts as absent."""

    def __init__(self, source: str, file: str = hub.CONFIG) -> None:
        self.source, self._file = source, file
        self._values = _without_nulls(hub.read(source, file))

    def section(self, key: str) -> "Config":
        """The settings under a key, such as those of one tower."""
        inner = copy(self)
        inner._values = _without_nulls(self.get(key, dict, {}))
        return inner

    def get(self, key: str, kind: Any, default: Any = _REQUIRED) -> Any:
        """The value of a key, which must be of that type. With no default, it must be there."""
        if key not in self._values:
            if default is _REQUIRED:
                raise UserError(f"The {self._file} of {self.source} lacks the key '{key}'.")
            return default
        if not isinstance(self._values[key], kind):
            raise self.damaged(key, "which is of the wrong type")
        return self._values[key]

    def size(self, key: str, default: Any = _REQUIRED) -> int:
        """The value of a key that must be a positive integer."""
        if (value := self.get(key, int, default)) < 1:
            raise self.damaged(key, "which must be positive")
        return value

    def number(self, key: str, default: float) -> float:
        return float(self.get(key, int | float, default))

    def heads(self, key: str, width: int, default: Any = _REQUIRED) -> int:
        """The value of a key that gives a number of attention heads."""
        if width % (heads := self.size(key, default)):
            raise self.damaged(key, f"which does not divide the width, {width}")
        return heads

    def choice(self, key: str, supported: list[Any], default: Any) -> Any:
        """The value of a key that must be one of those. `default` is what Transformers assumes."""
        if (value := self._values.get(key, default)) not in supported:
            raise self.unsupported(key, value, " or ".join(map(str, supported)))
        return value

    def require(self, **usual: Any) -> None:
        """Refuse any of these keys that is set to something other than its usual value."""
        for key, value in usual.items():
            self.choice(key, [value], default=value)

    def unsupported(self, key: str, value: Any, supported: str) -> UserError:
        return UserError(f"{self.source} has {key}={value}, and only {supported} is supported.")

    def damaged(self, key: str, why: str) -> UserError:
        value = json.dumps(self._values.get(key))[:80]
        return UserError(f"The {self._file} of {self.source} has {key}={value}, {why}.")


def _without_nulls(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}
