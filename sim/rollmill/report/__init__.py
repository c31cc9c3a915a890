"""Terminal tables, plots and the HTML report."""
