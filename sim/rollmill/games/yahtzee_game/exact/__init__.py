"""Exact distributions by a forward pass, which shares only the policy with the kernel."""
