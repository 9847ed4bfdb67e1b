"""The four tabs. Each shows the scope that it is given."""
