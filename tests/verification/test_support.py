import pytest

from keras_nli.verification.findings import Finding, Look
from keras_nli.verification.retrieval import Evidence
from keras_nli.verification.statements import Statement
from keras_nli.verification.support import support_scores
from keras_nli.verification.wording import Wording


def finding(*log_odds, words=25, overlap=1.0, new=0, number=False, contradiction=0, whole=False):
    wording = Wording(words, overlap, overlap, new, new / words, number)
    looks = [Look(each, contradiction, False) for each in log_odds]
    return Finding(Statement("a", "a"), "a", Evidence([], "a", whole), wording, looks)


COPIES = [finding(6)] * 30


@pytest.mark.parametrize(
    ("false", "others"),
    [
        (finding(-0.2, words=60, whole=True), []),
        (finding(-3, words=60), COPIES[:2]),
        (finding(-3, words=10), COPIES),
        (finding(-3, -3, words=60, contradiction=0.95), COPIES),
        (finding(-0.5, words=60, new=1, number=True), COPIES),
        (finding(-6, -6, overlap=0.5, new=4), COPIES),
    ],
)
def test_neither_wording_nor_true_neighbours_carry_what_the_model_plainly_rejects(false, others):
    score, *rest = support_scores([false, *others])
    assert score < 0.5
    assert all(other > 0.5 for other in rest)


def test_a_plain_paraphrase_passes_without_any_shared_word():
    assert support_scores([finding(3, words=4, overlap=0, new=4)])[0] > 0.5


def test_a_long_answer_is_not_punished_for_its_length():
    [alone] = support_scores([finding(0.5)])
    assert min(support_scores([finding(0.5)] * 8)) >= alone > 0.5


def test_a_second_look_raises_the_score_of_a_long_sentence():
    scores = support_scores([finding(-5, 5), finding(-5), *COPIES[:2]])
    assert scores[0] > scores[1]
