"""A judgement becomes a `Report`. What people read is worded here."""
