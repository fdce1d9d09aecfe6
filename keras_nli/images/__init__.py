"""Decodes photos, extracts their features with a frozen backbone, and caches those features."""
