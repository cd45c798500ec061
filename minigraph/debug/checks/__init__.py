"""Is a gradient right, and why is one None?"""
