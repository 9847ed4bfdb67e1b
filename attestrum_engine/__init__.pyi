from .base.errors import AttestrumError as AttestrumError
from .base.errors import Cancelled as Cancelled
from .base.progress import Status as Status
from .composing.composition import Composition as Composition
from .composing.composition import compose as compose
from .diffing.delta import Diff as Diff
from .diffing.delta import diff as diff
from .query.audit import Audit as Audit
from .query.audit import audit as audit
from .query.saving import save_rows as save_rows
from .reports.disclosure.disclose import disclose as disclose
from .reports.export import export as export
from .sealing.merge import merge as merge
from .sealing.seal import seal as seal
from .signing.keys import keygen as keygen
from .signing.signer import Signer as Signer
from .sources.options import Options as Options
from .store.bulk import Part as Part
from .store.contents import Contents as Contents
from .store.contents import contents as contents
from .store.showing import show as show
from .verifying.sign import Keyless as Keyless
from .verifying.sign import WithKey as WithKey
from .verifying.sign import sign as sign
from .verifying.verify import Expected as Expected
from .verifying.verify import verify as verify

__version__: str
