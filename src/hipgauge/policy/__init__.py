"""The policy: tolerances, metrics, budgets and waivers, written by people. `check` and `diff` share it."""

from hipgauge.policy.enforce import enforce
from hipgauge.policy.load import load_policy
from hipgauge.policy.rules import Budget, Policy, Rule, Settings, Waiver

__all__ = ["Budget", "Policy", "Rule", "Settings", "Waiver", "enforce", "load_policy"]
