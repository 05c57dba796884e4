"""Keras models from elsewhere that are trained further here."""
