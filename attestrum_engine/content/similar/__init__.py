"""Similar documents. MinHash proposes pairs, and their sets of runs decide."""
