from .coverage import Coverage as Coverage
from .coverage import Unread as Unread
from .settings import ContentSettings as ContentSettings
