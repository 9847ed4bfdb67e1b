from .columns.column import Cell as Cell
from .columns.column import Columns as Columns
from .columns.column import Lens as Lens
from .columns.declared import columns_of as columns_of
from .columns.declared import label_text as label_text
from .terms import shown as shown
