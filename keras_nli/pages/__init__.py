"""The HTML templates and the plot style that reports and explanations share."""
