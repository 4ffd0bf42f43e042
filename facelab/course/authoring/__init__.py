"""From the masters to what is handed out.

`labs` writes the students' notebooks, and a `bundle` for each, which runs `gradescope`. `release`
chooses the labs that students have so far.
"""
