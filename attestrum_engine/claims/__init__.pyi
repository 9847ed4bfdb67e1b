from .estimates import Estimate as Estimate
from .estimates import estimate as estimate
from .estimates import estimate_in as estimate_in
from .proofs.prove import OF_CONTENT as OF_CONTENT
from .review import Review as Review
from .review import next_position as next_position
from .review import recorded_sample as recorded_sample
from .review import scope_of as scope_of
