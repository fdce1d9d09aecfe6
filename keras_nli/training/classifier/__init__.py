"""Trains a classifier of single texts. Its encoder is frozen, so its head is solved exactly."""
