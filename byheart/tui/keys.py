"""The keys."""

from byheart.tui.rows import MEMORIES, PANES, REVIEW

# The key, its action, its word in the footer, and the panes that it is for.
KEYS = [
    ("tab", "pane(1)", "pane", PANES),
    ("shift+tab", "pane(-1)", "", PANES),
    ("slash", "search", "find", PANES),
    ("j,down", "move(1)", "", PANES),
    ("k,up", "move(-1)", "", PANES),
    ("J", "scroll_detail(3)", "", PANES),
    ("K", "scroll_detail(-3)", "", PANES),
    ("a", "answer(True)", "accept", [REVIEW]),
    ("r", "answer(False)", "reject", [REVIEW]),
    ("1", "keep(0)", "", [REVIEW]),
    ("2", "keep(1)", "", [REVIEW]),
    ("b", "keep(None)", "", [REVIEW]),
    ("space,x", "choose", "select", [MEMORIES, REVIEW]),
    ("asterisk", "choose_all", "", [MEMORIES, REVIEW]),
    ("e", "edit", "edit", [MEMORIES, REVIEW]),
    ("n", "add", "", [MEMORIES]),
    ("s", "status", "", [MEMORIES]),
    ("p", "change('p')", "pin", [MEMORIES]),
    ("g", "change('g')", "", [MEMORIES]),
    ("f", "change('f')", "forget", [MEMORIES]),
    ("b", "change('b')", "", [MEMORIES]),
    ("u", "undo", "undo", PANES),
    ("question_mark", "keys", "keys", PANES),
    ("q", "leave", "quit", PANES),
]
PANES_OF = {action.partition("(")[0]: panes for _, action, _, panes in KEYS}
HELP = """\
Tab      The next pane                 /       Search as you type
j k      Move (J K scroll this part)   s       Show another status
e  n     Edit; add a memory            p  g    Pin; make global
f  b     Forget; bring back            u       Undo your last change here
Space *  Select a row; select all      Escape  Clear the selection or search
a  r     Review: accept; reject        1 2 b   A conflict: keep one, or both
Enter    Log: undo a run. Projects: choose one"""
