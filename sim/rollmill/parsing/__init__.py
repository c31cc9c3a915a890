"""Names, numbers and expressions as people type them."""
