"""Which added document each removed one became, and what the edit did."""
