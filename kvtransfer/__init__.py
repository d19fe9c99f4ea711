"""Language models and their caches: prefill, decode, map, fit and evaluate. Knows nothing about shops."""
