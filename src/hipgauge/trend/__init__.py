"""Steps and drift in a history: timeline -> fits -> findings -> report and dashboard."""
