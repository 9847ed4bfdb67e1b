from .reading import NotStored as NotStored
from .reading import Purged as Purged
from .reading import Store as Store
from .reading import stores_of_versions as stores_of_versions
from .showing import own_store as own_store
