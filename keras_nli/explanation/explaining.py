"""Explains a run's predictions with attention and occlusion, as a page or a picture."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keras_nli import storage
from keras_nli.console import notice, progress
from keras_nli.data.pair import Pair, PhotoInput
from keras_nli.data.reader import Pairs, stream_pairs
from keras_nli.errors import UserError
from keras_nli.explanation.figure import draw_cases
from keras_nli.explanation.occlusion import Case, Unanswered, explain_pair
from keras_nli.explanation.page import render_cases
from keras_nli.inference.engine import Engine
from keras_nli.inference.loading import engine_of
from keras_nli.inference.predictor import Predictor

MAX_IN_A_PICTURE = 12


@dataclass(frozen=True)
class Explanation:
    """What `explain` returns. It displays in a notebook, and `save` writes it to a file.

    Attributes:
        run: The path or the name of the model that made the predictions.
        cases: The probabilities, attention weights and occlusion scores of each pair.
    """

    run: str
    cases: list[Case]

    def html(self) -> str:
        """Return the explanation as an HTML page that needs no other file and no network."""
        return render_cases(self.run, self.cases)

    def save(self, path: str | Path) -> Path:
        """Write the explanation to a file, and return its path.

        Args:
            path: The file, whose extension chooses a page (`.html`) or a picture (`.png`, `.svg`).
        """
        path, format = Path(path), check_format(path, len(self.cases))
        content = self.html().encode() if format == "html" else draw_cases(self.cases, format)
        storage.write_bytes(path, content)
        return path

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        style, page = "width:100%;height:760px;border:0", html.escape(self.html())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def explain(
    run: str | Path | Predictor,
    premise: str | None = None,
    hypothesis: str | None = None,
    image: PhotoInput | None = None,
    *,
    pairs: Pairs | None = None,
    images: str | Path | None = None,
) -> Explanation:
    """Explain a run's prediction for one pair, or for several.

    The explanation shows the model's attention, and how the prediction changes when each word is
    removed or the photo is blanked (occlusion).

    Args:
        run: A run folder, or what `load` returned.
        premise: The premise of one pair. A run whose premise is the photo needs none. A
            classifier takes its one text here.
        hypothesis: The hypothesis of that pair.
        image: That pair's photo: a path, a file's bytes or a Pillow image.
        pairs: Several pairs instead, in any form that `Predictor.predict_pairs` takes.
        images: The folder of their photos, if not the one that the run was trained with.
    """
    engine = engine_of(run)
    if pairs is None and (premise if engine.reads_texts else hypothesis) is not None:
        return explain_pairs(engine, [engine.pair(premise, hypothesis, image)])
    if pairs is not None and premise is None and hypothesis is None and image is None:
        return explain_pairs(engine, engine.find_photos(stream_pairs(pairs, engine.inputs), images))
    raise UserError("Give either a premise and a hypothesis, or at least one pair in `pairs`.")


def explain_pairs(engine: Engine, pairs: Sequence[Pair]) -> Explanation:
    """Explain pairs whose photos have been found."""
    if not pairs:
        raise UserError("There is nothing to explain: give at least one pair.")
    engine = engine.remembering_photos()
    engine.warn_if_unsuited(pairs)
    cases, unanswered = [], []
    with progress("Explaining", len(pairs)) as advance:
        for pair in pairs:
            try:
                cases.append(explain_pair(engine, pair))
            except Unanswered as why:
                unanswered.append(why)
            advance()
    if not cases:
        raise unanswered[0]
    if unanswered:
        notice(f"Pairs with no answer to explain: {len(unanswered):,}. The first: {unanswered[0]}")
    engine.tell_truncated(sum(case.truncated for case in cases))
    return Explanation(engine.name, cases)


def check_format(path: str | Path, cases: int) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in ("html", "png", "svg"):
        raise UserError(f"{path} must end in .html, .png or .svg.")
    if format != "html" and cases > MAX_IN_A_PICTURE:
        raise UserError(
            f"A picture holds up to {MAX_IN_A_PICTURE} pairs, not {cases}. Write .html, or fewer."
        )
    return format
