"""Runs `verify` on a small model that was trained for NLI, with cases of each kind of mistake."""

import os

import pytest

import keras_nli

pytestmark = pytest.mark.slow

MODEL = os.environ.get("KERAS_NLI_TEST_VERIFIER", "hf://cross-encoder/nli-deberta-v3-xsmall")
MUSEUM = (
    "The city museum opens at ten every morning. A ticket costs twelve pounds. "
    "Students enter free. Bags must be left in the lockers."
)
TOWERS = (
    "The north tower was built in 1410. The south tower was built in 1785. "
    "The south tower is 60 metres tall."
)
PROSE = "".join(f"Pump {n} was serviced in spring. Its seals were sound.\n\n" for n in range(40))
RULES = "Kiln guide\n\nDo not:\n- Leave the kiln unattended.\n- Open the door during firing.\n\n"
ROOMS = "| Room | Beds | Windows |\n|---|---|---|\n| Attic | 2 | 4 |\n| Loft | 6 | 9 |\n"
PAGE = "<html><p>Parcels are sent on Mondays.</p><!-- <p>Gift wrapping is free.</p> --></html>"
POOL = "The pool closes at 6 p.m. Friday. It is open late on Saturday."
WHEN = "When was the north tower built?"
TRUE_SENTENCES = (
    "The museum opens at ten. A ticket costs twelve pounds. Students enter free. "
    "Bags go in the lockers. The city has a museum. Students do not pay."
)


@pytest.fixture(scope="module")
def model():
    return keras_nli.load(MODEL)


@pytest.mark.parametrize(
    ("document", "question", "true", "false"),
    [
        (RULES, None, "Do not open the door during firing.", "Open the door during firing."),
        (
            PROSE + RULES + PROSE,
            None,
            "Do not open the door during firing.",
            "Open the door during firing.",
        ),
        (ROOMS, None, "The Loft has 6 beds.", "The Loft has 9 beds."),
        (PAGE, None, "Parcels are sent on Mondays.", "Gift wrapping is free."),
        (POOL, None, "The pool closes at 6 p.m. Friday.", "The pool closes at 6 p.m. Saturday."),
        (
            TOWERS,
            None,
            "The south tower was built in 1785. It is 60 metres tall.",
            "The north tower was built in 1410. It is 60 metres tall.",
        ),
        (TOWERS, WHEN, "1410.", "1785."),
        (
            MUSEUM,
            None,
            "1. Students enter free.\n2. A ticket costs twelve pounds.",
            "1. Pensioners enter free.",
        ),
        (
            MUSEUM,
            None,
            "Hi! Students enter free. Can I help further?",
            "Hi! Pensioners enter free.",
        ),
        (
            MUSEUM,
            None,
            "## Prices\n\nHere is what I found:\n\n- Students enter free.",
            "## Pensioners enter free\n\nStudents enter free.",
        ),
        (MUSEUM, None, "Students enter free [Source: guide.pdf].", "Pensioners enter free [1]."),
        (
            ["Bags go in lockers.", "Students enter free."],
            None,
            "Students enter free.",
            "Students pay.",
        ),
        (
            "Sit in row B\u00a0. The view is best there.",
            None,
            "Row B has the best view.",
            "Row C has the best view.",
        ),
        (MUSEUM, None, TRUE_SENTENCES, f"{TRUE_SENTENCES} A ticket costs two pounds."),
        (MUSEUM, None, TRUE_SENTENCES, f"{TRUE_SENTENCES} The museum has a café."),
        (
            MUSEUM,
            None,
            "Admission is free for students.",
            "Bags must not be left in the lockers.",
        ),
    ],
    ids=range(16),
)
def test_the_true_answer_passes_and_the_false_one_fails(model, document, question, true, false):
    results = keras_nli.verify(model, [true, false], document=[document] * 2, question=question)
    assert [(result.supported, result.checked > 0) for result in results] == [
        (True, True),
        (False, True),
    ]


def test_an_apology_leaves_nothing_to_check(model):
    result = keras_nli.verify(model, "Sorry, the passages don't say who did.", document=TOWERS)
    assert (result.checked, result.supported) == (0, False)
