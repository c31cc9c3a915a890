"""Batches, the schedulers that play them and the store that keeps them."""
