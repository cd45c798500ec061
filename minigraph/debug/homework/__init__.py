"""Sheets on which a student writes the backward pass, and the grader that reads them."""
