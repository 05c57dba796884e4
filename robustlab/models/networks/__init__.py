"""Convolutional networks that are trained from scratch."""
