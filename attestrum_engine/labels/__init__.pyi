from .license_terms import is_more_permissive as is_more_permissive
