"""Agents for lending and merit under individual fairness."""
