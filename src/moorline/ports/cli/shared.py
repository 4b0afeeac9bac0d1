"""This module holds what commands share: `-C`, `--json`, an example, errors and progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from moorline import crashes
from moorline.errors import Invalid, MoorlineError, Unwritable
from moorline.operations import known_hosts
from moorline.operations.installation import Installation, Progress
from moorline.operations.memory import Memory
from moorline.records import plain
from moorline.text.budget import exact_json, inert, visible

_BAR_STEPS = 1_000
_MOST_ROWS = 10**6

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def limit_option(default: int, help: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    rows = click.IntRange(1, _MOST_ROWS)
    return click.option(
        "--limit", default=default, type=rows, metavar="N", show_default=True, help=help
    )


model_option = click.option(
    "--model",
    type=click.Choice([*known_hosts.MODEL_NAMES, "none"]),
    help="Use this agent of yours as the model from now on, after asking once.",
)


def choose_model(host: str | None) -> None:
    if host:
        with Installation() as installation:
            installation.choose_model(host)


def _remember_folder(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
    if value:
        context.meta["folder"] = value


class Command(click.Command):
    """`tool` is the MCP tool that does the same, for an agent whose sandbox cannot write."""

    def __init__(self, *arguments: Any, example: str, tool: str = "", **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.example = example if "moorline " in example else f"moorline {example}"
        self.tool = tool
        self.epilog = f"\b\nExample: {self.example}"
        self.params.append(
            click.Option(
                ["-C"],
                metavar="DIR",
                type=click.Path(exists=True, file_okay=False),
                expose_value=False,
                callback=_remember_folder,
                help="Use the project in DIR.",
            )
        )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (MoorlineError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError):
                message = (
                    f"{error.filename or 'A file'}: {error.strerror}. Check the path and the disk."
                )
            elif isinstance(error, Unwritable) and self.tool:
                message += f" In an agent's sandbox, use the MCP tool {self.tool} instead."
            raise click.ClickException(visible(message)) from None
        except (click.ClickException, click.Abort, click.exceptions.Exit, EOFError):
            raise
        except Exception as error:
            raise click.ClickException(str(crashes.reported(error))) from None


class Group(Command, click.Group):
    command_class = Command


def command(
    example: str, tool: str = "", name: str | None = None
) -> Callable[[Callable[..., None]], Command]:
    return click.command(name, cls=Command, example=example, tool=tool)


def folder() -> str:
    return str(click.get_current_context().meta.get("folder", "."))


def installation() -> Installation:
    """Opens the installation, and closes it when the command ends."""
    return click.get_current_context().with_resource(Installation())


def opened(*, even_if_off: bool = False) -> Memory:
    """Opens the project's memory, and closes it when the command ends."""
    opener = installation()
    memory = opener.open(folder(), even_if_off=even_if_off)
    warn(opener.warning)
    warn(opener.notice)
    return memory


def warn(text: str) -> None:
    if text:
        click.echo(f"{styled('Warning:', 'yellow')} {visible(text)}", err=True)


def warn_of_gap(gap: str) -> None:
    if gap:
        warn(f"History is incomplete: {gap}.")


def styled(text: str, colour: str) -> str:
    """click itself drops the colour when the output is not a terminal."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour)


def say(text: str) -> None:
    """Stored text may hold a terminal's control codes, and the reader may be an agent."""
    if text:
        click.echo(inert(text))


def report(as_json: bool, data: object, text: str) -> None:
    if as_json:
        click.echo(exact_json(plain(data)))
    else:
        say(text)


def report_with_gap(gap: str, as_json: bool, data: dict[str, Any], text: str) -> None:
    warn_of_gap(gap)
    report(as_json, {**data, "gap": gap}, text)


def standard_input(limit: int) -> str:
    raw = sys.stdin.buffer.read(limit + 1)
    if len(raw) > limit:
        raise Invalid(f"Standard input is over the limit of {limit:,} bytes", "Shorten it")
    return decoded(raw)


def decoded(raw: bytes) -> str:
    try:
        return raw.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise Invalid(
            f"Standard input is not UTF-8 (byte {error.start})", "Convert it to UTF-8"
        ) from None


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Shows a bar for each stage on standard error, if that is a terminal."""
    with ExitStack() as open_bar:
        bars: dict[str, Any] = {}

        def show(stage: str, done: int, total: int) -> None:
            if not sys.stderr.isatty() or (stage not in bars and done == total):
                return
            if stage not in bars:
                open_bar.close()
                bars.clear()
                bar = click.progressbar(length=_BAR_STEPS, label=f"{stage:20}", file=sys.stderr)
                bars[stage] = open_bar.enter_context(bar)
            position = min(_BAR_STEPS * done // max(total, 1), _BAR_STEPS)
            bars[stage].update(position - bars[stage].pos)

        yield show
