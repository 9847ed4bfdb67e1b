"""A module or package for each tab. Each shows the scope that it is given."""
