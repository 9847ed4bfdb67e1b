from .movement import Movement as Movement
from .movement import Share as Share
