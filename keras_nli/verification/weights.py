"""The weights of the score in support.py, as tools/fit_verify.py wrote them."""

WEIGHTS = {
    "intercept": -1.663,
    "log_odds": 0.215,
    "new_words": -0.397,
    "closest_overlap": 0.988,
    "words": 0.546,
    "sentences": 0.618,
}
