"""Labelled images: finding them, reading their layouts, and the classes to predict among."""
