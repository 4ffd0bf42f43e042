"""The published site.

`book` builds the pages, with the help of a `sphinx_extension`, and can save their `figures`.
`launch` adds the ways to run each notebook, of which `lite` is the one in the browser.
"""
