from .tally import Weight as Weight
