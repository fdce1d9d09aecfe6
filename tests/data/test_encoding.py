import pytest

from keras_nli.data.reader import PairReader, read_pairs
from keras_nli.data.source import Source
from keras_nli.errors import UserError
from keras_nli.escaping import visible
from keras_nli.recipe.yaml_files import read_document

HEADER = "premise,hypothesis,label\n"
PLAIN = "A man walks his dog in the park.,Someone is outside.,entailment\n"
SENTENCES = [
    ("cp1250", "Dziewczynka je śniadanie i słucha głośnej muzyki w swoim łóżku."),
    ("cp1250", "Mladý muž čte příliš dlouhou knihu a žena vaří večeři."),
    ("cp1251", "Собака бежит по берегу реки и громко лает на прохожих."),
    ("koi8-r", "Собака бежит по берегу реки и громко лает на прохожих."),
    ("cp1252", "Une élève déjeune près de la fenêtre à côté du garçon."),
    ("cp1252", "She said that it’s “too early” for the café."),
    ("mac-roman", "The woman’s hat isn’t “blue”."),
    ("cp1253", "Ένας άνδρας διαβάζει την εφημερίδα του στο πάρκο."),
    ("cp1254", "Küçük çocuk bahçede köpeğiyle oynuyor ve şarkı söylüyor."),
    ("cp1256", "رجل يقرأ الصحيفة في الحديقة مع ابنه الصغير."),
    ("shift_jis", "男の人が公園で新聞を読んでいます。"),
    ("euc-kr", "한 남자가 공원에서 신문을 읽고 있습니다."),
    ("gb18030", "一个男人正在公园里看报纸，他的孩子在旁边玩。"),
    ("big5", "一個男人正在公園裡看報紙，他的孩子在旁邊玩。"),
]


@pytest.mark.parametrize(("encoding", "sentence"), SENTENCES)
def test_a_legacy_encoding_is_read_and_shown(write, capsys, encoding, sentence):
    path = write(f"{HEADER}{sentence},{sentence},neutral\n", encoding=encoding)
    assert read_pairs(path)[0].premise == sentence
    [notice] = capsys.readouterr().err.splitlines()
    assert all(part in notice for part in ("read as ", sentence[:15], "encoding="))


@pytest.mark.parametrize(("encoding", "sentence"), SENTENCES)
def test_one_foreign_row_among_english_is_shown_as_it_was_read(write, capsys, encoding, sentence):
    """One row is often too little to show its encoding, so the user must see what became of it."""
    path = write(f"{HEADER}{PLAIN * 30}{sentence},It is.,neutral\n", encoding=encoding)
    read = read_pairs(path)[-1].premise
    assert visible(read[:10]) in capsys.readouterr().err
    assert read_pairs(path, encoding=encoding)[-1].premise == sentence


def test_english_with_western_words_and_signs_just_reads(write):
    sentence = (
        "Søren’s naïve fiancée paid £5 – or €6 – for 2 m³ of piña in São Paulo… "
        "«Déjà vu» où ÉCOLE Größe così ¿Qué? ½ © 5°C informação pääsy »»»» Acme® Guðrún"
    )
    path = write(f"{HEADER}{PLAIN * 30}{sentence},It is.,neutral\n", encoding="cp1252")
    assert read_pairs(path)[-1].premise == sentence


@pytest.mark.parametrize("block", [2**22, 2**12])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accented_row_after_many_plain_ones(write, monkeypatch, encoding, block):
    monkeypatch.setattr("keras_nli.data.formats.input_file._SMALL_BYTES", block)
    sentence = SENTENCES[4][1]
    path = write(f"{HEADER}{PLAIN * 4000}{sentence},It is.,neutral\n", encoding=encoding)
    assert read_pairs(path)[-1].premise == sentence


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "sentence", ["é", "It is 5°", "🙂", "\x1b[1mé\x1b[0m", "a\x0b\x0c\x1a\x07é"]
)
def test_unicode_needs_no_notice(write, capsys, encoding, sentence):
    path = write(f"{HEADER}{sentence},It is.,neutral\n", encoding=encoding)
    assert read_pairs(path)[0].premise == sentence
    assert capsys.readouterr().err == ""


def test_the_users_encoding_wins(write):
    path = write(f"{HEADER}café,It is.,neutral\n")
    assert read_pairs(path, encoding="latin-1")[0].premise == "cafÃ©"
    with pytest.raises(UserError, match="line 2: the text is not valid ascii"):
        read_pairs(path, encoding="ascii")


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13"])
def test_an_unknown_encoding_is_refused(write, name):
    with pytest.raises(UserError, match=f"'{name}' is not a text encoding"):
        read_pairs(write(HEADER + PLAIN), encoding=name)


@pytest.mark.parametrize("encoding", ["iso-8859-16", "utf-8", "utf-16"])
def test_a_recipes_encoding_applies_to_files_that_are_not_in_unicode(write, encoding):
    path = write(f"{HEADER}Ș,It is.,neutral\n", encoding=encoding)
    [pair] = PairReader(Source(path, defaults=Source(None, encoding="iso-8859-16")))
    assert pair.premise == "Ș"


@pytest.mark.parametrize(("before", "after"), [(1, 0), (0, 1), (3000, 0)])
def test_mixed_encodings_are_refused_at_the_line_that_is_not_utf8(write, before, after):
    row = "Une élève déjeune près de la fenêtre.,Elle mange.,neutral\n"
    content = (HEADER + row * before).encode() + row.encode("cp1252") + row.encode() * after
    with pytest.raises(UserError, match=f"line {before + 2}: .*save the file as UTF-8"):
        read_pairs(write(content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1250"])
def test_a_recipe_is_decoded_in_the_same_way(write, capsys, encoding):
    sentence = SENTENCES[0][1]
    path = write(f"data:\n  train: {sentence}\n", "recipe.yaml", encoding)
    assert read_document(path) == {"data": {"train": sentence}}
    assert ("read as cp1250" in capsys.readouterr().err) == (encoding == "cp1250")
