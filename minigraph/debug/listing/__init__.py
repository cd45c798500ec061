"""A run as the NumPy that one would write by hand.

translation   a plan's steps become calls on values whose shapes are known; blocks and chain_rule help
statements    which calls are needed, and which of their results get a statement
listing       the text, with spelling for each op and literals for each constant
file          the text as a file, and as a function that a debugger can step through
"""
