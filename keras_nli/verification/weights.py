"""The weights of the score in support.py, as tools/fit_verify.py wrote them."""

WEIGHTS = {
    "intercept": -1.661,
    "log_odds": 0.216,
    "new_words": -0.396,
    "closest_overlap": 0.986,
    "words": 0.545,
    "sentences": 0.619,
}
