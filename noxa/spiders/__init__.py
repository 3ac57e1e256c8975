"""Spiders, one for each kind of run, and the steps that they share."""
