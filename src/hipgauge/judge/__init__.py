"""The rules that every command shares. Estimators find changes, and this package says what they mean.

runs -> `evidence` (what can be compared) -> an estimator -> `decide` -> `enforce` -> `conclude`
"""
