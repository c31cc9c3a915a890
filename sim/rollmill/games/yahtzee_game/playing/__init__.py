"""Playing games with real dice."""
