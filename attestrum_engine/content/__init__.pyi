from .coverage import Coverage as Coverage
from .coverage import Unread as Unread
from .settings import ContentSettings as ContentSettings
from .workers import content_settings as content_settings
