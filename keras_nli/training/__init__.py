"""Trains a recipe: prepares its data, builds its model, runs the loop and writes the run."""
