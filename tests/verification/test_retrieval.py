import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keras_nli.verification.documents import Document, documents_of
from keras_nli.verification.retrieval import MAX_EVIDENCE_BYTES, MAX_WHOLE_BYTES, DocumentIndex

FILLER = "".join(f"The river rose {n} times. Nobody minded much.\n\n" for n in range(60))


def evidence(document, sentence="", language="en"):
    return DocumentIndex(documents_of(document, "It"), language).evidence(sentence)


def test_a_document_that_fits_is_read_whole():
    found = evidence("Rain fell. Owls hunt.\n\nThe inn is shut.", "The inn is open.")
    assert found.premise == "Rain fell. Owls hunt. The inn is shut."


@pytest.mark.parametrize("filler", ["", FILLER])
@pytest.mark.parametrize(
    ("part", "sentence", "read"),
    [
        ("Never:\n- Swim here.\n- Feed the geese.", "Feed the geese.", "Never feed the geese."),
        ("Never:\n\n• Swim here\n• Feed the geese", "Feed the geese.", "Never feed the geese."),
        ("Never:\nSwim here.\nFeed the geese.", "Feed the geese.", "Never feed the geese."),
        ("## Not covered\n\n1. Fire\n2. Theft", "Theft is covered.", "Not covered: Theft."),
        ("## Don'ts\n- Swim.\n- Feed the geese.", "Feed the geese.", "Do not feed the geese."),
        ("Geese\n4 pounds\nDucks\n2 pounds", "Ducks cost 2 pounds.", "Ducks: 2 pounds."),
        ("Not covered\n- Fire\n- Theft", "Theft is covered.", "Not covered: Theft."),
        ("Banned:\n- Pets\n  - Cats\n  - Geese", "Geese", "Banned: Pets: Geese."),
        ("## Myths\n\nGeese sleep on the wing.", "Geese sleep.", "Myths: Geese sleep on the wing."),
        ("Can I feed the geese?\n\nNo.", "Feed the geese.", "Can I feed the geese? No."),
        (
            "Q: Do geese bite?\nA: Only in spring.",
            "In spring.",
            "Do geese bite? A: Only in spring.",
        ),
        ("|Room|Beds|\n|-|-|\n|Attic|2|\n|Loft|5|", "The Loft.", "Room: Loft; Beds: 5."),
        ("Room\tBeds\tBaths\nAttic\t2\t1\nLoft\t5\t2", "Loft", "Room: Loft; Beds: 5; Baths: 2."),
        ("<p>Never:</p><ul><li>Swim<li>Feed <b>gee</b>se</ul>", "geese", "Never feed geese."),
        ("The **geese** are [tame](http://a.b).", "geese", "The geese are tame."),
        (
            "This sentence was wrapped for display, and so goes on in\nLondon.",
            "London",
            "in London.",
        ),
    ],
)
def test_a_passage_comes_with_what_gives_it_meaning(part, sentence, read, filler):
    assert read in evidence(f"{filler}{part}\n\n{filler}", sentence).premise


def test_a_lead_in_ends_with_its_list():
    for items in ("- Swim.\n- Dive.", "Swim.\nDive."):
        assert evidence(f"Never:\n{items}\n\nWear boots.").premise.endswith("dive. Wear boots.")


def test_a_heading_tells_apart_sections_that_say_the_same():
    sections = (
        f"## {name} room\n\n{FILLER}The deposit is {len(name)} pounds.\n"
        for name in ("Red", "Yellow", "Blue") * 3
    )
    premise = evidence("\n".join(sections), "What deposit has the Yellow room").premise
    assert "Yellow room: The deposit is 6 pounds." in premise


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- Secret. -->",
        "<script>let a = 'Secret.'</script>",
        "<template><p>Secret.</p></template>",
        "<p hidden>Secret.</p>",
        "<div style='color: red; DISPLAY:none'>\n\n<b>Secret.</b>\n\n</div>",
        "<span style='font-size:0'>Secret.</span>",
        "<style>a, .old > p { display: none }</style><div class=old><p>Secret.</p></div>",
        "<p class='note d-none'>Secret.</p>",
        "<del>Secret.</del>",
    ],
)
@pytest.mark.parametrize("page", ["<html><body><p>One.</p>{}<p>Two.</p>", "One.\n\n{}\n\nTwo."])
def test_only_visible_text_is_evidence(page, hidden):
    assert evidence(page.format(hidden)).premise == "One. Two."


def test_text_that_a_screen_shows_is_kept():
    page = (
        "<html><style>@media print { p { display: none } } p::after { display: none }</style>"
        "<p style='opacity: 0.9; font-size: 0.8em'>Fish &amp; chips.</p>"
        "<p class='hidden md:block'>Peas.</p></html>"
    )
    assert evidence(page).premise == "Fish & chips. Peas."


def test_a_table_of_html_is_read_with_its_spans():
    page = (
        "<html><table><tr><th rowspan=2>Room<th colspan=2>Price<tr><th>May<th>June"
        "<tr><td rowspan=2>Loft<td>5<td>6<tr><td colspan=2>7</table>"
    )
    rows = "Room: Loft; Price May: 5; Price June: 6. Room: Loft; Price May: 7; Price June: 7."
    assert evidence(page).premise == rows


def test_json_is_read_as_records_under_their_owners():
    inns = [
        {"name": f"Inn {n}", "rooms": {"petsAllowed": n == 40, "view": None}} for n in range(80)
    ]
    for document in ({"inns": inns}, json.dumps(inns), "\n".join(map(json.dumps, inns))):
        premise = evidence(document, "Inn 40 allows pets.").premise
        assert "name: Inn 40. rooms; pets Allowed: yes; view: unknown." in premise


def test_each_passage_names_its_source():
    found = evidence(["Rain fell.", None, {"page_content": " Owls hunt.", "metadata": {}}])
    assert [(p.source, p.start, p.end) for p in found.passages] == [
        ("passage 1", 0, 10),
        ("passage 3", 1, 11),
    ]


@pytest.mark.parametrize("length", [1, 50])
def test_evidence_is_found_anywhere_and_does_not_grow_with_the_document(length):
    document = f"{FILLER * length}Zoë built the mill.\n\n{FILLER * length}The cost was nine pounds."
    found = evidence(document, "Zoë built the mill at a cost of nine pounds.")
    assert {"Zoë built the mill.", "The cost was nine pounds."} <= {p.text for p in found.passages}
    assert len(found.premise.encode()) <= MAX_EVIDENCE_BYTES


def test_evidence_is_found_in_a_script_without_spaces():
    document = "今天下雨了。" * 300 + "大桥有八条车道。" + "他们回家了。" * 300
    assert "大桥有八条车道。" in evidence(document, "桥上有八条车道。", "zh").premise


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"aB .?:|-#>*`\t\n\r\0\u00a0\u2028é。", "\n\n", "1932.", "```", "\n|-|\n"])
    ),
    st.sampled_from([1, 60]),
)
def test_offsets_hold_and_the_premise_is_bounded_for_any_text(pieces, repeats):
    text = "".join(pieces) * repeats
    found = DocumentIndex([Document("text", text, "text")], "en").evidence("a B")
    assert all(text[passage.start : passage.end] == passage.text for passage in found.passages)
    assert len(found.premise.encode()) <= 2 * MAX_WHOLE_BYTES
