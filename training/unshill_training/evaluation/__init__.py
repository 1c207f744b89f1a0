"""Measure a bundle, or the training recipe, on labelled reviews.

`folds` and `cross_validation`, or `outcomes.judge` alone, give `Outcomes`. `summary` turns those into
figures, which `terminal` and `report` show. `studies` runs those steps for the command line.
"""
