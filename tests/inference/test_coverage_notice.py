"""The warning about an unknown script reaches the user of each command."""

import pytest

from tests import toy

RUSSIAN = {"premise": "Собака бежит.", "hypothesis": "Животное движется.", "label": "entailment"}


@pytest.mark.parametrize("command", ["predict", "evaluate"])
@pytest.mark.parametrize("model", ["text_run", "teacher"])
def test_it_is_given_once_and_names_a_multilingual_model(command, model, request, tmp_path):
    file = toy.write_jsonl(tmp_path / "russian.jsonl", [RUSSIAN] * 3)
    result = toy.invoke(command, request.getfixturevalue(model), file)
    assert (result.exit_code, result.stderr.count("in Cyrillic script")) == (0, 1)
    assert "mDeBERTa" in result.stderr


def test_text_in_a_known_script_gets_none(text_predictor, capsys):
    list(text_predictor.predict_pairs([("The zebra grazes.", "An animal eats.")]))
    assert capsys.readouterr().err == ""
