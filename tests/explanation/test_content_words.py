import pytest

from keras_nli.explanation.content_words import content_words


@pytest.mark.parametrize(
    ("sentence", "tokens", "words"),
    [
        ("The dog is on a bed.", "The dog is on a bed .", {"dog": [1], "bed": [5]}),
        ("A man's dog isn't.", "A man 's dog is n't .", {"man's": [1, 2], "dog": [3]}),
        ("Dog bites dog", "Dog bites dog", {"Dog": [0], "bites": [1]}),
        ("A Café surfer", "[CLS] a cafe surf ##er [SEP]", {"Café": [2], "surfer": [3, 4]}),
        ("A red kite flies", "A red", {"red": [1]}),
        ("帐篷是红色的。", "帐 篷 是 红 色 的 。", {"帐篷": [0, 1], "红色": [3, 4]}),
        ("他们在马戏团", "他 们 在 马 戏 团", {"马戏团": [3, 4, 5]}),
        ("It is.", "It is .", {}),
        ("", "", {}),
    ],
)
def test_content_words_and_their_tokens(sentence, tokens, words):
    assert {word.text: word.positions for word in content_words(sentence, tokens.split())} == words
