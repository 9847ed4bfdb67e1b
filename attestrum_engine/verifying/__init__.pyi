from .checks import Check as Check
from .checks import PolicyResult as PolicyResult
from .checks import Verdict as Verdict
