from .finding import manifests_under as manifests_under
from .naming import version_labels as version_labels
from .opening import open_manifest as open_manifest
from .reader import Manifest as Manifest
