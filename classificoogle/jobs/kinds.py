"""The kinds of job. To add one, write its function and give it a line here.

The function takes a `JobContext` and then the job's arguments, which are read from JSON as the
types that it declares. What it returns is the job's result. It may be killed at any point and
called again, so it must not mind finding its work partly done.
"""

from typing import NamedTuple


class Kind(NamedTuple):
    # As "module:function" in `workflows`. None if it only ever runs in the foreground.
    function: str | None
    # It reads and writes files in its folder, and so runs only on a machine that has those.
    has_files: bool = False
    # Nobody asks for the others, which keep a corpus up to date or only hold a lock.
    is_listed: bool = True
    # Its result and files stand until a later run has replaced them.
    keeps_result: bool = False
    # The code and the words of the refusal when another job has its lock.
    busy: tuple[str, str] = ("corpus_in_use", "Another job is changing {job.corpus}")


_TRAINING = ("training_in_progress", "The model {job.lock!r} is being trained")
_ACCEPTING = ("label_changed", "These groups are being accepted")
_LABELLING = ("corpus_in_use", "Another job is changing the model labels of {job.corpus}")

KINDS = {
    "train": Kind("training:train_version", busy=_TRAINING),
    "add_pages": Kind("adding:add_pages", has_files=True),
    "classify": Kind("sheets:classify", has_files=True, keeps_result=True),
    "export": Kind("label_sheets:export_labels", has_files=True),
    "discover": Kind("discovery:propose_groups", has_files=True),
    "accept_groups": Kind("accepting:accept_chosen", has_files=True, busy=_ACCEPTING),
    "relabel": Kind("relabelling:apply_relabelling"),
    # Its files are the kept answers, without which another machine might pay twice.
    "label": Kind("teaching.labelling:ask_teacher", has_files=True, busy=_LABELLING),
    "forget_answers": Kind(None, is_listed=False, busy=_LABELLING),
    "choose_pages": Kind("review:choose_pages", is_listed=False),
    "classify_pages": Kind("searching:classify_pages", is_listed=False),
    "refold_pages": Kind("searching:refold_pages", is_listed=False),
    "import": Kind(None, is_listed=False, busy=_TRAINING),
}
LISTED_KINDS = tuple(name for name, kind in KINDS.items() if kind.is_listed)
