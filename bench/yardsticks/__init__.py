"""Baselines on stock libraries. Each prints JSON with its seconds, imports left out."""
