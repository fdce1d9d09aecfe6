"""Explains predictions by attention and occlusion, in pictures and pages."""
