"""Classifiers and how they are trained. Keras is imported only when a network is needed."""
