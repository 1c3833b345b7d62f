"""Makes click options from the classes in `treegen.options`, and lists them under headings."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import Field, fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from treegen._util.errors import listing
from treegen.formats import FORMATS
from treegen.options import Emitting, Options, Spec, flag

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

F = TypeVar("F", bound=Callable[..., Any])

#: Where a context has the arguments of its command, as they were typed.
TYPED_ARGUMENTS = "treegen.arguments"


class Option(click.Option):
    """An option that the help lists under `heading`."""

    def __init__(self, *args: Any, heading: str = "Options", **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        self.heading = heading


class _PathName(click.types.StringParamType):
    """Text that a shell completes as a path. Whether it can be used is for the reader or writer to say."""

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list["CompletionItem"]:
        return click.Path().shell_complete(ctx, param, incomplete)


class Command(click.Command):
    """Its help has a section for each heading, its paths are completed, and it refuses options that disagree."""

    def __init__(self, *args: Any, **keywords: Any) -> None:
        super().__init__(*args, **keywords)
        for each in self.params:
            if each.type is click.STRING and (isinstance(each, click.Argument) or each.metavar in ("FILE", "PATH")):
                each.type = _PathName()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED_ARGUMENTS] = tuple(args)  # parsing empties the list
        rest = super().parse_args(ctx, args)
        if not ctx.resilient_parsing:
            self._refuse_repeats(ctx, list(ctx.meta[TYPED_ARGUMENTS]))
        return rest

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """Click keeps the last value of an option. Parsing again with repeatable options shows all of them."""
        options = [each for each in self.params if isinstance(each, click.Option)]
        repeatable: list[click.Parameter] = [_repeatable(option) for option in options]
        given = click.Command(None, params=repeatable).make_context(None, args, allow_extra_args=True).params
        for option in options:
            values = list(dict.fromkeys(option.type(value) for value in given[str(option.name)]))
            if len(values) > 1 and option.secondary_opts:
                raise click.UsageError(f"{option.opts[0]} contradicts {option.secondary_opts[0]}; give one", ctx)
            if len(values) > 1 and not option.multiple:
                raise click.UsageError(f"{option.opts[-1]} takes one value, but has {listing(values)}; give one", ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict[str, list[tuple[str, str]]](list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", "Options")].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def _repeatable(option: click.Option) -> click.Option:
    """An option with the same spellings that collects every value given."""
    if option.secondary_opts:
        return click.Option(
            [f"{option.opts[0]}/{option.secondary_opts[0]}", str(option.name)], multiple=True, default=()
        )
    return click.Option([*option.opts, str(option.name)], multiple=True, is_flag=option.is_flag, default=())


def options(group: type[Options], heading: str, without: tuple[str, ...] = ()) -> Callable[[F], F]:
    """Add an option for each field. Values are checked by the class itself, as they are in the API."""

    def add(command: F) -> F:
        own_before_inherited = sorted(fields(group), key=lambda each: each.name not in vars(group))
        for each in reversed(own_before_inherited):  # click lists the last decorator applied first
            if each.name not in without:
                command = _option_for(each, heading)(command)
        return command

    return add


def _option_for(field: Field[Any], heading: str) -> Callable[[F], F]:
    spec: Spec = field.metadata["spec"]
    name = flag(field.name)
    text = spec.help
    settings: dict[str, Any]
    if spec.kind is bool:
        if field.default is None:  # detected unless given, so it can be turned off too
            name += f"/--no-{name.removeprefix('--')}"
        settings = {"is_flag": True, "default": field.default}
    elif spec.kind is tuple:
        text += " Repeatable."
        settings = {"multiple": True, "metavar": spec.metavar}
    else:
        settings = {
            "type": click.Choice(spec.choices) if spec.choices else spec.kind,
            "metavar": spec.metavar,
            "default": field.default,
            "show_default": field.default is not None,
        }
    spellings = [spec.short, name] if spec.short else [name]
    return click.option(*spellings, field.name, cls=Option, heading=heading, help=text, **settings)


def output_options(command: F) -> F:
    """What `build`, `compile` and `prune` share."""
    emit = click.option(
        "--emit",
        cls=Option,
        heading="Output",
        type=click.Choice(list(FORMATS)),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.  [default: text]",
    )
    output = click.option(
        "-o",
        "--output",
        "paths",
        cls=Option,
        heading="Output",
        multiple=True,
        metavar="PATH",
        help="Write here, in the format of the suffix. Repeatable.",
    )
    check = click.option(
        "--check",
        cls=Option,
        heading="Output",
        is_flag=True,
        help="Write nothing: print a diff, and exit 1, if a file of -o is out of date.",
    )
    return emit(output(options(Emitting, "Output")(check(command))))


data_argument = click.argument("data", nargs=-1, required=True)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print no summary, notes or progress.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def only(group: type[Options], values: dict[str, Any]) -> dict[str, Any]:
    """The values of the options that `group` declares."""
    return {each.name: values[each.name] for each in fields(group)}


def files_read(*arguments: str | None) -> list[str | None]:
    """The files that these arguments stand for, which no output may replace."""
    from treegen.io.file_set import named_files

    return named_files(arguments)
