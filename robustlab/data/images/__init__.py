"""Decoding, sizing and describing images."""
