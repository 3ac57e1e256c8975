"""The algorithm of Mozilla's Readability, on lxml. `article.py` runs the stages in order.

Its word lists and thresholds are Mozilla's, so that the results are those of Firefox's reader view.
"""
