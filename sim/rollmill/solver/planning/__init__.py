"""What each step must compute for one metric, and which states are as good as equal."""
