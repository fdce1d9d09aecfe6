"""How well a model could score on a corpus without one of its inputs."""

from collections import Counter, defaultdict


def best_accuracy(rows, visible):
    """The accuracy of the best possible model that sees only the `visible` columns.

    It must give one answer to all rows that agree in those columns, and gives their commonest
    label.
    """
    labels = defaultdict(Counter)
    for row in rows:
        labels[tuple(row[column] for column in visible)][row["label"]] += 1
    return sum(max(counts.values()) for counts in labels.values()) / len(rows)
