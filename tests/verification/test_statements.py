import pytest

from keras_nli.verification.statements import read_statements

FACT = "The museum is closed on Mondays."


def hypotheses(answer, question=""):
    statements = read_statements(answer, question, "en")
    return [each.hypothesis for each in statements if each.fact and not each.is_topic]


@pytest.mark.parametrize(
    "answer",
    [
        f"1. {FACT}",
        f"- {FACT}",
        f"• {FACT}",
        f"a) {FACT}",
        f"> {FACT}",
        f"```text\n{FACT}\n```",
        f"<p>{FACT}</p>",
        "The **museum** is _closed_ on [Mondays](https://example.org/a_b).",
        "The museum is ~~open~~ closed on Mondays.",
        *(
            f"The museum is closed on Mondays{mark}."
            for mark in (" [1]", "[2][3]", " [1, 2]", " [1], [4]", "[^note]", " [doc2]", "²")
        ),
        *(
            f"The museum is closed on Mondays {mark}."
            for mark in (
                "[Source: hours.pdf, p. 3]",
                "(Source: the guide)",
                "(Passages 1 and 2)",
                "(hours.pdf, page 4)",
                "(Lee et al., 2020)",
                "[1](https://example.org)",
                "([example.org](https://example.org))",
                "【4:0†hours】",
            )
        ),
        f"{FACT}[1]\n\nSources:\n- [1] Visitor guide\n- https://example.org/hours",
        f"{FACT}\n\nSource: hours.pdf",
        f"According to passage 2, {FACT}",
        f"The document states that {FACT}",
    ],
)
def test_markers_citations_and_emphasis_are_no_part_of_a_claim(answer):
    assert hypotheses(answer) == [FACT]


@pytest.mark.parametrize(
    "fact",
    [
        "The hall [built in 1850] has 90 m² (and a stage).",
        "Call `rows[0]` to get 2*3*4 of a List<String>.",
        "We share no information with advertisers.",
        "Personal data does not include your name.",
        "Prices are not determined by age.",
        "More information is provided.",
    ],
)
def test_what_only_resembles_markup_or_small_talk_is_kept(fact):
    assert hypotheses(fact) == [fact.replace("`", "")]


@pytest.mark.parametrize(
    "talk",
    [
        "Hi there!",
        "Sure, I can help with that.",
        "Great question!",
        "Would you like to hear about tickets?",
        "Möchten Sie mehr erfahren?",
        "还有其他问题吗？",
        "## Opening hours",
        "**Overview**",
        "Here's what you need to know about the museum:",
        "To plan your visit, keep these tips in mind:",
        "Hier sind die wichtigsten Punkte:",
        "Let me know if you have any other questions.",
        "I'm sorry, but I couldn't find anything about parking.",
        "The provided context does not mention parking, lockers, or lifts.",
        "There is no information about parking in the passages.",
        "The price isn't explicitly mentioned.",
    ],
)
def test_what_claims_nothing_is_skipped(talk):
    assert hypotheses(f"{talk}\n\n{FACT}") == [FACT]


@pytest.mark.parametrize(
    "answer",
    [
        "Sure, students enter free!",
        "Students enter free, hope that helps!",
        "I don't know the price, but students enter free.",
        "I don't know the price, students enter free.",
        "The documents don't give a price because students enter free.",
        "Students enter free, would you like a ticket?",
        "Did you know that students enter free?",
        "## Students enter free\n\nCome early.",
        "Students enter free for the following reasons:\n- It is a public building.",
        "Here is why students enter free:\n- It is a public building.",
        "Sources:\n- Students enter free.",
    ],
)
def test_small_talk_never_hides_a_fact(answer):
    assert hypotheses(answer)[0].lower().strip(".!") == "students enter free"


@pytest.mark.parametrize(
    "fact",
    [
        "Smith never mentioned the merger.",
        "The company has not specified a launch date.",
        "The supplied kit does not include a charger.",
        "None of the available plans include support.",
    ],
)
def test_a_fact_that_is_worded_like_a_refusal_is_judged(fact):
    assert hypotheses(fact) == [fact]


@pytest.mark.parametrize(
    ("answer", "question", "read"),
    [
        ("1887.", "When was it built?", ["When was it built? 1887."]),
        ("12.", "how many rooms", ["how many rooms? 12."]),
        ("Sure! No, they don't.", "Do guides pay?", ["Do guides pay? No, they don't."]),
        ("- Oslo\n- Rome", "Where is it?", ["Where is it? Oslo", "Where is it? Rome"]),
        ("You may bring:\n- Bags\n- Dogs", "", ["You may bring: Bags", "You may bring: Dogs"]),
        (
            "Do not:\n- Feed any of the birds in the yard.",
            "",
            ["Do not feed any of the birds in the yard."],
        ),
        ("## Gold card\n- 4 guests", "", ["Gold card: 4 guests"]),
        ("| Card | Guests |\n|-|-|\n| Gold | 4 |", "", ["Card: Gold; Guests: 4"]),
        ("Guides enter free.", "Do guides pay?", ["Guides enter free."]),
        ("# Dogs enter free\nGuides pay.", "", ["Dogs enter free", "Guides pay."]),
        ("Is it open? Yes.", "", ["Is it open? Yes."]),
        (FACT, "When is it shut?", [FACT]),
    ],
)
def test_a_fragment_is_read_with_what_it_completes(answer, question, read):
    assert hypotheses(answer, question) == read


def test_pronouns_refer_to_the_last_statement_that_names_its_subject():
    _, *others = read_statements(f"{FACT} It has a café. Its roof is made of glass.", "", "en")
    assert [(other.referent, other.antecedent) for other in others] == [(FACT, 0)] * 2
    [first] = read_statements("She was born in the north of Italy.", "Who is Ada?", "en")
    assert first.referent == "Who is Ada?"
