import json

import pytest

from keras_nli.data.captions import Caption, read_captions
from keras_nli.errors import UserError

A, B, C = "A dog runs, fast.", '"Stop" says a sign.', "A café is open."
CAPTIONS = [Caption("1.jpg", A), Caption("1.jpg", B), Caption("2.jpg", C)]
COCO = {
    "info": {"year": 2017},
    "images": [{"id": 7, "file_name": "1.jpg"}, {"id": 3, "file_name": "2.jpg"}],
    "annotations": [
        {"id": 1, "image_id": photo, "caption": text} for photo, text in [(7, A), (7, B), (3, C)]
    ],
}
KARPATHY = [
    {"filename": "1.jpg", "sentences": [{"raw": A}, {"raw": B}]},
    {"filename": "2.jpg", "sentences": [{"raw": C}]},
]
FILES = {
    "table": f'image,caption\n1.jpg,"{A}"\n1.jpg,"""Stop"" says a sign."\n2.jpg,{C}\n',
    "numbered columns": f"image\tcaption_1\tcaption_2\n1.jpg\t{A}\t{B}\n2.jpg\t{C}\t\n",
    "flickr tokens": f"1.jpg#0\t{A}\n1.jpg#1\t{B}\n2.jpg#0\t{C}\n",
    "flickr results": "image_name| comment_number| comment\n"
    f"1.jpg| 0| {A}\n1.jpg| 1| {B}\n2.jpg| 4   {C}\n",
    "lists": [{"image": "1.jpg", "captions": [A, B]}, {"image": "2.jpg", "captions": [C]}],
    "coco": json.dumps(COCO),
    "indented coco": json.dumps(COCO, indent=1),
    "karpathy": json.dumps({"images": KARPATHY, "dataset": "flickr8k"}),
    "by photo": json.dumps({"1.jpg": [A, B], "2.jpg": [C]}),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_layout_reads_alike(write, kind):
    assert read_captions(write(FILES[kind])) == CAPTIONS


def test_blank_captions_are_skipped_and_counted(write, capsys):
    assert read_captions(write(f"image,caption\n1.jpg,\n,Lost.\n2.jpg,{C}\n")) == CAPTIONS[2:]
    assert "blank or name no photo: 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("left,right\na,b\n", "expected the columns 'image' and 'caption'"),
        ("image,caption\n", "holds no captions"),
        (f"image,caption\n1.jpg,{A}\n", "line 2: .*unquoted comma"),
        ([{"image": "1.jpg", "caption": {"a": 1}}], "line 1: 'caption' must be text"),
    ],
)
def test_errors(write, content, message):
    with pytest.raises(UserError, match=message):
        read_captions(write(content))
