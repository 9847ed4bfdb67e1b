"""The `attestrum` command.

Commands name the engine's heavy parts through their package, as in `reports.masked`, so that those
load only when a command runs.
"""

import gc
import io
import os
import sys
import warnings

import click
from click.shell_completion import CompletionItem

from attestrum_engine.base import VERSION, AttestrumError, cause, without_credentials
from attestrum_tui.cli import (
    compose,
    diff,
    disclose,
    dossier,
    exploring,
    history,
    inspect,
    list_rows,
    lookup,
    overlap,
    prove,
    publish,
    purge,
    scan,
    sealing,
    search,
    show,
    signing,
    verify,
)
from attestrum_tui.cli.ending import exit_on_signals
from attestrum_tui.cli.terminal import warn
from attestrum_tui.wording import worded

INTERRUPTED, PIPE_CLOSED = 130, 141

COMMANDS_BY_JOB = {
    "Explore": [exploring.explore, exploring.demo],
    "Seal": [sealing.seal, sealing.merge, purge.purge],
    "Look inside": [
        inspect.inspect,
        list_rows.list_rows,
        history.history,
        show.show,
        search.search,
        overlap.overlap,
    ],
    "Report": [compose.compose, diff.diff, scan.scan, disclose.disclose],
    "Hand over": [dossier.dossier, lookup.lookup, prove.prove, publish.publish],
    "Sign and verify": [signing.keygen, signing.sign, verify.verify],
}


class Commands(click.Group):
    """Arguments that do not start with a command are those of `explore`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else None
        is_ours = first in self.commands or first in ("-h", "--help", "--version")
        if not is_ours and (args or not ctx.resilient_parsing):
            args = [exploring.explore.name or "", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would call it exit 1, which means a failure.
            return PIPE_CLOSED

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.commands))
        room = formatter.width - widest - 4
        for job, commands in COMMANDS_BY_JOB.items():
            rows = [(f"{one.name:<{widest}}", one.get_short_help_str(room)) for one in commands]
            with formatter.section(job):
                formatter.write_dl(rows)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        return super().shell_complete(ctx, incomplete) or [CompletionItem(incomplete, type="file")]


@click.group(
    cls=Commands,
    subcommand_metavar="MANIFEST... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[command for commands in COMMANDS_BY_JOB.values() for command in commands],
)
@click.version_option(VERSION, prog_name="attestrum", message="%(prog)s %(version)s")
def attestrum() -> None:
    """Seal a training corpus, see what is in it and what changed, and prove it.

    Sealing a version of a corpus writes its manifest: a row for each document, with its id and its
    labels, such as its licence. The root is one hash of all the ids. The documents themselves go
    into a store, .attestrum. For a MANIFEST, name the folder that it was sealed into.

    \b
    Examples:
      attestrum demo                    look around a made-up corpus
      attestrum seal corpus --out v1    write v1/manifest.parquet and its root
      attestrum v1 v2                   explore what changed
      attestrum v1 v2 --export out      write the reports, with no screen
      attestrum dossier v2 --out memo   write one page for someone else
      attestrum verify memo v2          check it, as they would
      attestrum seal --help             each command has examples
    """


def run(arguments: list[str] | None = None) -> int:
    """Run a command, and turn whatever ends it into a message and an exit code."""
    try:
        code = attestrum.main(arguments, "attestrum", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show(message := io.StringIO())
        click.echo(without_credentials(message.getvalue()), err=True, nl=False)
        return error.exit_code
    except AttestrumError as error:
        warn(f"attestrum: {worded(error)}")
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        warn("attestrum: interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except (OSError, MemoryError) as error:
        warn(f"attestrum: {cause(error)}.")
        return AttestrumError.exit_code
    return code if isinstance(code, int) else 0


def main() -> None:
    # Its idle threads spin, and we never use it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unlike pyarrow's usual allocator, these give back what a finished pass has used.
    has_jemalloc = sys.platform == "linux" and os.uname().machine == "x86_64"
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "jemalloc" if has_jemalloc else "system")
    # UTF-8 and LF everywhere. Buffered too, since a raw stream may write only part of its bytes.
    sys.stdout, sys.stderr = (
        open(  # noqa: SIM115
            descriptor,
            "w",
            encoding="utf-8",
            errors="backslashreplace",
            newline="\n",
            closefd=False,
            buffering=1,
        )
        for descriptor in (1, 2)
    )
    warnings.simplefilter("ignore")  # The libraries' are for their programmers, not for our users.
    exit_on_signals()
    if code := run():
        try:
            sys.stdout.flush()
        except OSError:  # Or Python would try again as it exits, and print a traceback.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # Spares a last collection of all that the libraries loaded.
    sys.exit(code)
