"""Running a planned program on every result of its draws."""
