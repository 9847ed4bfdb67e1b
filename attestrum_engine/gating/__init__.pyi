from .evaluate import Gate as Gate
from .evaluate import evaluate as evaluate
from .policy import Rule as Rule
from .policy import columns_used as columns_used
from .policy import read_policy as read_policy
