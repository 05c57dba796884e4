"""What all pages share. Nothing here is a widget."""

from .app_state import AppState, PageName
from .comparison import Comparison
from .messages import Message
from .run_data import DataStatus

__all__ = ["AppState", "Comparison", "DataStatus", "Message", "PageName"]
