"""A class's grades for one lab, kept as plain files in one folder.

In the order that a grade comes about:

    intake               finds the submissions among the `uploads`, each with its `companions`
    platforms/           says who sent a file and when, reads the roster, and writes the export
    attempts, order      keep every notebook, and tell which of a student's came last
    batch                has them marked: this is `facelab grade`
    identity             gathers the attempts by the `people` on the `roster`
    entries              are what the instructor types, in the `table` or through the `server`
    grades               works out one student's grade from all of that
    review               lists what is not yet known about it, as `to_do`
    pages, export, term  give the results back

The `store` reads and writes the folder, and `migration` brings an earlier release's up to date.
"""
