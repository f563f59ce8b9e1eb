"""Which kind of state a model has: one label for each record, or any number."""

from textnb.settings import Settings
from textnb.storage import modelfile
from textnb.storage.multilabel_state import Format1MultiLabelState, MultiLabelState
from textnb.storage.state import State
from textnb.util.files import AnyPath


def state_type(settings: Settings) -> type[State]:
    return MultiLabelState if settings.multi_label else State


def read_state(path: AnyPath) -> State:
    state = modelfile.read(path, State | MultiLabelState | Format1MultiLabelState)
    return state.migrated() if isinstance(state, Format1MultiLabelState) else state
