"""The policy: tolerances, metrics, budgets and waivers, written by people."""

from hipgauge.policy.load import load_policy
from hipgauge.policy.rules import Budget, Policy, Rule, Settings, Waiver

__all__ = ["Budget", "Policy", "Rule", "Settings", "Waiver", "load_policy"]
