"""Natural language inference in TensorFlow and Keras 3, with or without photos.

The names in `__init__.pyi` are the public API. Everything else is private.
"""

import importlib

import lazy_loader
import wrapt

from keras_nli.version import VERSION

__version__ = VERSION

# Imported on first use, because TensorFlow takes seconds to start and some commands never need it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Keras can load our layers once they are registered, whichever of the two is imported first.
wrapt.register_post_import_hook(lambda _: importlib.import_module("keras_nli.layers"), "keras")
