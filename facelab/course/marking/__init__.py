"""Marking one notebook. Its code runs in one process, and the tests judge it from another.

A lab's `master` has the questions and their tests. The `marker` goes through a `notebook` in order.
A `session` has each of its `statements` run by IPython, in a `worker` inside the `sandbox`, and
lets the tests call the answers there. What comes of it is a `result`. Its `sections` are for the
person who marks by hand.
"""
