"""Parts of tools/fit_verify.py."""
