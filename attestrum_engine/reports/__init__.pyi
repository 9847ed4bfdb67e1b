from . import compose as compose
from . import diff as diff
from . import export as export
from . import policy as policy
from .encoding import percent as percent
from .inspection import inspection as inspection
from .masking import masked as masked
