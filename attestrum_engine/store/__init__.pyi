from .reading import NotStored as NotStored
from .reading import Purged as Purged
from .reading import Store as Store
from .reading import stores_for as stores_for
from .showing import own_store as own_store
