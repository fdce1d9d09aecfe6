"""Writes a table's results as Markdown, CSV, LaTeX, JSON and a chart."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from keras_nli import storage
from keras_nli.data.results.csv_lines import csv_line
from keras_nli.escaping import visible
from keras_nli.pages.plotting import BLUE, ORANGE, canvas, render
from keras_nli.reproduction.scoring import VALIDATION

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {"±": r"$\pm$", "†": r"$\dagger$", "≈": r"$\approx$", "−": "$-$"}
_LATEX |= {character: f"\\{character}" for character in "&%$#_{}"}


def files_beside(stem: Path) -> dict[str, Path]:
    """The file of each form, by its suffix."""
    suffixes = (".md", ".csv", ".tex", ".json", ".png")
    return {suffix: stem.with_name(stem.name + suffix) for suffix in suffixes}


def write_all(results: dict[str, Any], stem: Path) -> list[Path]:
    """Write every form beside `stem`, and return the files. With no scores, there is no chart."""
    files = files_beside(stem)
    for suffix, text in {".md": markdown, ".csv": spreadsheet, ".tex": latex}.items():
        storage.write_text(files[suffix], text(results))
    storage.write_json(files[".json"], results)
    if results["majority"]:
        storage.write_bytes(files[".png"], chart(results))
    else:
        storage.remove(files.pop(".png"))  # An earlier chart would not match these results.
    return list(files.values())


def markdown(results: dict[str, Any]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|$&~#])", r"\\\1", _one_line(text))

    header, *rows = ([escape(cell) for cell in row] for row in _cells(results))
    rule = [":--", *["--:"] * (len(header) - 1)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
    return (
        "\n\n".join([f"## {escape(results['title'])}", table, *map(escape, _notes(results))]) + "\n"
    )


def latex(results: dict[str, Any]) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in _one_line(text))

    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in _cells(results))
    caption = escape(" ".join([f"{results['title']}.", *_notes(results)]))
    tabular = rf"\begin{{tabular}}{{l{'r' * (len(_cells(results)[0]) - 1)}}}"
    body = [tabular, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(
        [r"\begin{table}", r"\centering", *body, rf"\caption{{{caption}}}", r"\end{table}", ""]
    )


def spreadsheet(results: dict[str, Any]) -> str:
    """The results as CSV, with a row of unformatted numbers for each system and test set."""
    records = [
        _record(row, name, results["tested_on"])
        for row in results["rows"]
        for name in results["majority"] or [None]
    ]
    return csv_line(records[0]) + "".join(csv_line(record.values()) for record in records)


def _record(row: dict[str, Any], name: str | None, tested_on: str) -> dict[str, Any]:
    """One system's figures on one set. A control appears beside the set that it was measured on."""
    ours, published = row["accuracy"].get(name, {}), row["published"].get(name)
    is_main_set = name == tested_on
    return {
        "system": row["name"],
        "recipe": row["recipe"],
        "set": name,
        "accuracy": ours.get("mean"),
        "deviation": ours.get("deviation"),
        "runs": len(ours.get("runs", [])),
        "published": published and round(published / 100, 6),
        "comparable": row["comparable"],
        "parameters": row.get("parameters"),
        "training_seconds": row.get("training_seconds"),
        "p_value": row.get("against_main", {}).get("p_value") if is_main_set else None,
        "error": " ".join(row["errors"]),
        "shuffled_premises": row.get("shuffled_premises") if name == VALIDATION else None,
        "shuffled_photos": row.get("shuffled_photos") if is_main_set else None,
    }


def chart(results: dict[str, Any]) -> bytes:
    rows, sets = results["rows"], results["majority"]
    with canvas((3.2 + 2.3 * len(sets), 1.4 + 0.3 * len(rows))) as figure:
        grid = figure.subplots(1, len(sets), sharey=True, squeeze=False)[0]
        for axes, (name, majority) in zip(grid, sets.items(), strict=True):
            axes.axvline(100 * majority, color="grey", linestyle=":", label="majority class")
            for y, row in enumerate(rows):
                if ours := row["accuracy"].get(name):
                    spread = 100 * (ours["deviation"] or np.nan)
                    axes.errorbar(
                        100 * ours["mean"], y, xerr=spread, fmt="o", color=BLUE, label="ours"
                    )
                if name in row["published"]:
                    label = (
                        "published"
                        if row["comparable"]
                        else "published, on other data: not comparable"
                    )
                    fill = ORANGE if row["comparable"] else "none"
                    axes.plot(
                        row["published"][name],
                        y,
                        "D",
                        color=ORANGE,
                        markerfacecolor=fill,
                        label=label,
                    )
            axes.set(title=_one_line(name), xlabel="accuracy, %")
            axes.grid(axis="y", color="0.92")
        grid[0].set_yticks(range(len(rows)), [_one_line(row["name"]) for row in rows])
        grid[0].set_ylim(len(rows) - 0.5, -0.5)
        entries = {
            label: mark
            for axes in grid
            for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, frameon=False)
        figure.suptitle(_one_line(results["title"]))
        return render(figure)


def _one_line(text: str) -> str:
    return visible(" ".join(text.split()))


def _cells(results: dict[str, Any]) -> list[list[str]]:
    sets = results["majority"]
    controls = {"shuffled_premises": "Shuffled premises"}
    if _shuffles_photos(results):
        controls["shuffled_photos"] = "Shuffled photos"
    cells = [["System", "Parameters", "Minutes", *sets, "Against main", *controls.values()]]
    for row in results["rows"]:
        size = f"{row['parameters'] / 1e6:.2f}M" if "parameters" in row else "failed"
        test = row.get("against_main")
        cells.append(
            [
                row["name"],
                size + (f" ({row['published_parameters']})" if row["published_parameters"] else ""),
                f"{row['training_seconds'] / 60:.1f}" if "parameters" in row else "",
                *(_accuracy(row, name) for name in sets),
                f"{100 * test['difference']:+.1f}, p = {test['p_value']:.2g}" if test else "",
                *(f"{100 * row[key]:+.1f}" if key in row else "" for key in controls),
            ]
        )
    majority = [f"{100 * share:.1f}" for share in sets.values()]
    return [*cells, ["Majority class", "", "", *majority, "", *[""] * len(controls)]]


def _shuffles_photos(results: dict[str, Any]) -> bool:
    return any("shuffled_photos" in row for row in results["rows"])


def _accuracy(row: dict[str, Any], name: str) -> str:
    ours, parts = row["accuracy"].get(name), []
    if ours:
        parts.append(f"{100 * ours['mean']:.1f}")
        if ours["deviation"] is not None:
            parts.append(f"± {100 * ours['deviation']:.1f}")
    if name in row["published"]:
        parts.append(f"({row['published'][name]:.1f}{'' if row['comparable'] else '†'})")
    return " ".join(parts)


def _notes(results: dict[str, Any]) -> list[str]:
    notes = [
        "Accuracy is in percent: the mean ± the standard deviation over seeds, with the published "
        f"figure in brackets. Against main: points from {results['main']} on "
        f"{results['tested_on']}, by McNemar's test on the first seed. Shuffled premises: the "
        "change in validation accuracy when each pair gets another's premise."
    ]
    if _shuffles_photos(results):
        notes[0] += (
            f" Shuffled photos: the change in accuracy on {results['tested_on']} when each pair "
            "gets another's photo."
        )
    if order := results["order"]:
        taus = ", ".join(f"{tau:.2f} on {name}" for name, tau in order.items())
        notes.append(f"Kendall's tau between our order of the rows and the published one: {taus}.")
    shown = [row for row in results["rows"] if row["published"].keys() & results["majority"]]
    if not all(row["comparable"] for row in shown):
        notes.append("† Not comparable: the published figure used other data, vectors or photos.")
    if results["overrides"]:
        notes.append("Overrides: " + " ".join(f"{k}={v}" for k, v in results["overrides"].items()))
    return notes + [f"{row['name']} failed: {e}" for row in results["rows"] for e in row["errors"]]
