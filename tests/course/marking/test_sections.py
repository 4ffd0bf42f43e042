from facelab.course.marking.sections import saved_outputs


def test_a_saved_progress_bar_leaves_only_what_was_last_on_its_line():
    pieces = ["Start\n", "\rLearning: 10%", "\rLearning: 90%", "\r             \r", "D = 3\n"]
    outputs = [{"name": "stdout", "text": [piece]} for piece in pieces]
    outputs += [{"name": "stderr", "text": "A warning"}, {"data": {"text/plain": "A table"}}]
    shown = saved_outputs({"source": "fit()", "outputs": outputs})
    assert [output.text for output in shown] == ["Start\nD = 3", "A table"]
