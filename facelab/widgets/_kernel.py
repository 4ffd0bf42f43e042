"""The connection between an explorer on the page and the kernel that draws its pictures."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from anywidget import AnyWidget
from IPython.display import DisplayHandle
from traitlets import Unicode

from facelab.widgets._element import browser_file


class Line(AnyWidget):
    """An invisible widget that carries the messages. The explorer finds it by its `address`.

    Some notebook programs start a widget only once it is displayed. But a displayed widget is saved
    with the notebook, and shows an error when that is reopened. So this one is removed from the
    page after the browser's first message.
    """

    _esm = browser_file("line.js")
    address = Unicode().tag(sync=True)

    def __init__(self, answer: Callable[[list], str]) -> None:
        super().__init__(address=uuid4().hex)
        self.answer = answer
        self.place = DisplayHandle()
        self.on_msg(self._reply)

    def _reply(self, _: object, request: dict[str, Any], buffers: object) -> None:
        is_first_message = "choices" not in request
        if is_first_message:
            self.place.update({"text/html": ""}, raw=True)
            self.send({})
            return
        try:
            self.send(request | {"picture": self.answer(request["choices"])})
        except (Exception, KeyboardInterrupt) as error:  # JupyterLab would hide it in its log.
            self.send(request | {"problem": _describe(error)})


def _describe(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if type(error) is ValueError:  # Its message explains itself.
        return str(error)
    return f"{type(error).__name__}: {error}"
