"""A trace as a web page."""
