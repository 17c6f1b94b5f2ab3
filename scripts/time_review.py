"""Print the server's CPU time from an edit to its numbers, for each plan under a folder."""

import statistics
import sys
import time
from pathlib import Path

from pydantic_core import to_json

from osteoplan.review.opening import open_editor
from osteoplan.review.worklist import find_cases

for case in find_cases(Path(sys.argv[1])).values():
    editor, times_s = open_editor(case), []
    edit = editor.baseline
    for step in range(1, 10):
        start_s = time.process_time()
        if edit.kind == "spine":
            moved = editor.act(edit, "drag", {"vertebra": 4, "corner": 0, "by": (0, step / 10)})
        else:
            moved = editor.act(edit, "plane", {"side": edit.humeri[0].side, "tilt_deg": step / 10})
        to_json(editor.state(moved, {}))
        times_s.append(time.process_time() - start_s)
    print(f"{case.name}: {1000 * statistics.median(times_s):.0f} ms")
