"""The default settings of `verify`, which the command shows without importing the rest."""

CLAIM_THRESHOLD = 0.5
LANGUAGE = "en"
