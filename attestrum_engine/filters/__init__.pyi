from .column import Cell as Cell
from .column import Columns as Columns
from .column import Lens as Lens
from .columns import columns_of as columns_of
from .columns import label_text as label_text
from .terms import shown as shown
