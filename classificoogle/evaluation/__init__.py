"""Measuring models on pages that they have not learned from.

`Metrics` compares guesses with labels, and an `Evaluation` adds a model's calibration and mistakes.
The command `evaluate` gives an `Experiment`, with an evaluation of each method on one `Split`, and
`test` a `HoldoutReport`, with one of each finished model. `train` gives the `estimate` of
cross-validation, and a `Comparison` with the version before.
"""
