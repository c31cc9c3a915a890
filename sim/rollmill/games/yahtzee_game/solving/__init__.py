"""Working out the strategies that look ahead, by dynamic programming."""
