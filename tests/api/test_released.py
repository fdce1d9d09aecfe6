import json
from pathlib import Path

import pytest

from tests.api.listing import breaking_changes, public_api

RELEASES = sorted(Path(__file__).parent.glob("released_*.json"))


def test_nothing_that_was_released_is_removed_or_changed():
    """Each file is `public_api()` as that release gave it. Never edit one: restore the name."""
    assert RELEASES
    today = public_api()
    for release in RELEASES:
        released = json.loads(release.read_text(encoding="utf-8"))
        assert list(breaking_changes(released, today)) == []


REQUIRED = {"kind": "positional"}
OPTIONAL = {"kind": "positional", "default": "'a'", "choices": ["a", "b"]}


@pytest.mark.parametrize(
    "parameters",
    [
        {"x": REQUIRED},
        {"y": OPTIONAL, "x": REQUIRED},
        {"x": REQUIRED, "z": OPTIONAL, "y": OPTIONAL},
        {"x": REQUIRED, "y": OPTIONAL, "z": REQUIRED},
        {"x": REQUIRED, "y": REQUIRED},
        {"x": REQUIRED, "y": OPTIONAL | {"default": "'b'"}},
        {"x": REQUIRED, "y": OPTIONAL | {"choices": ["a"]}},
        {"x": REQUIRED, "y": OPTIONAL | {"kind": "keyword"}},
    ],
)
def test_a_breaking_change_is_found(parameters):
    assert list(breaking_changes({"f": {"x": REQUIRED, "y": OPTIONAL}}, {"f": parameters}))


def test_names_may_be_added_but_not_removed():
    old = {"f": {"x": REQUIRED, "y": OPTIONAL}}
    wider = {
        "x": REQUIRED | {"default": "None"},
        "y": OPTIONAL | {"choices": ["a", "b", "c"]},
        "z": OPTIONAL,
    }
    assert list(breaking_changes(old, {"f": wider, "g": {}})) == []
    assert list(breaking_changes(old, {"g": old["f"]})) == ["f is gone"]
