"""The one way out: answers rows in blocks, and writes the results so that a job can resume."""

from keras_nli.data.results.job import Job, Result
from keras_nli.data.results.output import Output
from keras_nli.data.results.tables import FORMATS

__all__ = ["FORMATS", "Job", "Output", "Result"]
