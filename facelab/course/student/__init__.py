"""What students get.

The `manifest` lists it. `copy` turns those files into a student's own, `start` puts them in a
folder, and `wheel` packs them for installing. Nothing here may import an instructor's tools.
"""
