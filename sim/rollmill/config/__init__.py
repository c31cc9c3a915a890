"""TOML or a dict in, validated cells out."""
