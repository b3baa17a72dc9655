"""Writes the events that events.ts reads."""

import os
from json import dumps, load

MAX_MESSAGE_CHARS = 4000
# Tests replace parts of `os`, and may do so while a result is written.
write = os.write
environ = os.environ


def claim(runner):
    """Returns a report for the outermost runner, and None for one that a test started."""
    folder = environ.pop("BELAY_REPORTS", None)
    return None if folder is None else Report(folder, runner)


class Report:
    def __init__(self, folder, runner):
        self.folder = folder
        name = os.path.join(folder, "python." + os.urandom(8).hex())
        self.descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        with open(os.path.join(folder, "..", "only", "files.json"), encoding="utf-8") as file:
            self.only = tuple("/" + path for path in load(file))
        self.add("begin", runner=runner)

    def wants(self, file):
        """Whether a rerun asks for this file by name."""
        return str(file).endswith(self.only)

    def add(self, event, **fields):
        fields = {key: value for key, value in fields.items() if value is not None}
        if "message" in fields:
            fields["message"] = fields["message"][-MAX_MESSAGE_CHARS:]
        write(self.descriptor, (dumps(dict(fields, event=event)) + "\n").encode())

    def end(self):
        self.add("end")
        os.close(self.descriptor)
        environ["BELAY_REPORTS"] = self.folder
