"""What no command takes: a second value for an option that has one."""

import click


def check_arguments(command: click.Command, arguments: list[str]) -> None:
    """On the arguments as typed: click keeps only an option's last value."""
    context = click.Context(command, resilient_parsing=True)
    _, rest, given = command.make_parser(context).parse_args(list(arguments))
    for param in given:
        is_single = isinstance(param, click.Option) and not (param.multiple or param.is_flag)
        if is_single and given.count(param) > 1:
            raise click.UsageError(f"{param.opts[0]} takes one value. Give it only once.")
    if isinstance(command, click.Group) and rest and (sub := command.get_command(context, rest[0])):
        check_arguments(sub, rest[1:])
