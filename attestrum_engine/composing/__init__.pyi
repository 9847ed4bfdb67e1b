from .tally import Weight as Weight
from .tally import points_moved as points_moved
