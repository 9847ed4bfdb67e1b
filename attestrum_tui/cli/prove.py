"""The command that proves that documents are, or are not, in a corpus."""

import click

import attestrum_engine as engine
from attestrum_engine import claims
from attestrum_engine.base import visible
from attestrum_tui.cli import options
from attestrum_tui.cli.terminal import progress_bar


@click.command(short_help="Prove that a document is, or is not, in a version.")
@click.argument("manifest", type=options.Location())
@click.argument("documents", nargs=-1, required=True, type=options.Location(), metavar="ID|FILE...")
@click.option(
    "--out", required=True, type=options.Output(), metavar="DIR", help="Where each ID.json goes."
)
@options.offline
def prove(manifest: str, documents: tuple[str, ...], out: str) -> None:
    """Prove that documents are, or are not, under a manifest's root.

    Anyone with the root can check a proof, and needs no manifest. An ID is all 64 digits of a
    document's BLAKE3. A FILE is one document: its exact bytes, not the records or ids in it.

    \b
    Examples:
      attestrum prove v1 my-essay.txt --out proofs
      attestrum prove v1 $(cat ids.txt) --out proofs
      attestrum verify proofs --root $(cat v1/merkle.root)
      attestrum sign proofs v1 --key release.key
    """
    with progress_bar() as progress:
        result = engine.prove(manifest, documents, out, progress)
    lines = [result.summary()]
    for proof in result.proofs:
        line = f"  {'present' if proof.is_included else 'absent '}  {proof.path}"
        if proof.file:
            line += f"  the bytes of {proof.file}, as one document"
        lines.append(line)
    click.echo("\n".join(map(visible, [*lines, claims.OF_CONTENT])))
