from .finding import manifests_under as manifests_under
from .opening import open_manifest as open_manifest
from .reader import Manifest as Manifest
