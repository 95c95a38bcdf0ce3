"""Many GPUs at one time: which is the odd one, and what an upgrade did to them all."""
