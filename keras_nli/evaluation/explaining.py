"""`explain`: why a run answered as it did."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from keras_nli import storage
from keras_nli.console import progress
from keras_nli.data.pair import Pair
from keras_nli.errors import UserError
from keras_nli.evaluation.case_figure import draw_cases
from keras_nli.evaluation.case_page import render_cases
from keras_nli.evaluation.cases import Case, examine
from keras_nli.runs.predictor import Predictor, as_predictor

MAX_IN_A_PICTURE = 12


@dataclass(frozen=True)
class Explanation:
    """Explained pairs. It displays in a notebook, and `save` writes it."""

    run: str
    cases: list[Case]

    def html(self) -> str:
        """A page that needs no other file and no network."""
        return render_cases(self.run, self.cases)

    def save(self, path: str | Path) -> Path:
        """Write a page (`.html`) or a picture (`.png`, `.svg`)."""
        path, format = Path(path), check_format(path, len(self.cases))
        content = self.html().encode() if format == "html" else draw_cases(self.cases, format)
        with storage.atomic(path) as scratch:
            scratch.write_bytes(content)
        return path

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        style, page = "width:100%;height:760px;border:0", html.escape(self.html())
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def explain(
    run: str | Path | Predictor,
    premise: str | None = None,
    hypothesis: str | None = None,
    image: str | Path | None = None,
    *,
    pairs: Iterable[Pair] | None = None,
    images: str | Path | None = None,
) -> Explanation:
    """Explain a run's answer for one pair, or for several.

    Args:
        run: A run folder, or what `load` returned.
        premise, hypothesis, image: One pair, and the path of its photo. A run whose premise is the
            photo needs no `premise`.
        pairs: Several pairs instead, such as `read_pairs` returns.
        images: The folder of their photos, if not the one that the run was trained with.
    """
    predictor = as_predictor(run)
    if pairs is None and hypothesis is not None:
        chosen, photos = [predictor.pair(premise, hypothesis)], [predictor.photo(image)]
    elif pairs is not None and premise is None and hypothesis is None and (chosen := list(pairs)):
        photos = predictor.find_photos(chosen, images)
    else:
        raise UserError("Give either a premise and a hypothesis, or at least one pair in `pairs`.")
    if not predictor.uses_premise:
        chosen = [replace(pair, premise="") for pair in chosen]
    cases = []
    with progress("Explaining", len(chosen)) as advance:
        for pair, photo in zip(chosen, photos, strict=True):
            cases.append(examine(predictor, pair, photo))
            advance()
    predictor.tell_truncated()
    return Explanation(str(predictor.run.path), cases)


def check_format(path: str | Path, cases: int) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in ("html", "png", "svg"):
        raise UserError(f"{path} must end in .html, .png or .svg.")
    if format != "html" and cases > MAX_IN_A_PICTURE:
        raise UserError(
            f"A picture holds up to {MAX_IN_A_PICTURE} pairs, not {cases}. Write .html, or fewer."
        )
    return format
