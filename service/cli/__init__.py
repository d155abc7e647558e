"""The `centroidal` command. Each subcommand imports what it needs as it runs, so that `--help` answers at once."""

import argparse
import gc
from collections.abc import Callable, Sequence

from service.cli import fit_flags
from service.cli.endings import exit_at_once, tidy_on_signals


def main(arguments: Sequence[str] | None = None) -> None:
    given = parser().parse_args(arguments)
    given.run(given)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="centroidal", description="K-means clustering as a service.")
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    about = "Run the API and its workers, with a private Redis unless CENTROIDAL_REDIS_URL is set."
    serve = commands.add_parser("serve", help="run the API and its workers", description=about)
    serve.add_argument("--host", default="127.0.0.1", help="beyond loopback, needs CENTROIDAL_API_KEYS (%(default)s)")
    serve.add_argument("--port", type=_between(0, 65535), default=8000, help="0 takes any free one (%(default)s)")
    serve.add_argument("--workers", type=_between(0, 256), default=2, metavar="N", help="0: API only (%(default)s)")
    serve.add_argument("--api-processes", type=_between(1, 256), default=1, metavar="N", help="(%(default)s)")
    serve.set_defaults(run=_serve)

    about = "Run one more worker. It needs the API's CENTROIDAL_REDIS_URL and CENTROIDAL_STORE."
    commands.add_parser("worker", help="run one more worker", description=about).set_defaults(run=_work)

    fit = commands.add_parser(
        "fit",
        help="cluster a file, with no server",
        usage="%(prog)s FILE [-k K] [--out DIR] [options]",
        description="Cluster the rows of a file, with no server or Redis, and print the segments.",
        epilog=fit_flags.EPILOG,
        argument_default=argparse.SUPPRESS,  # A refit inherits exactly the options that were left out.
        allow_abbrev=False,
    )
    fit_flags.add_to(fit)
    fit.set_defaults(run=_fit)
    return root


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"centroidal {version('centroidal')}")
        parser.exit()


def _between(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"give a number from {lowest} to {highest}")
        return int(text)

    return number


def _serve(given: argparse.Namespace) -> None:
    from service.processes.supervisor import serve

    serve(given.host, given.port, given.workers, given.api_processes)


def _work(given: argparse.Namespace) -> None:
    from service.processes import worker

    worker.main()


def _fit(given: argparse.Namespace) -> None:
    with tidy_on_signals() as cleanup:
        gc.disable()  # Imports make many objects and next to no garbage.
        from service.cli import fit

        gc.freeze()
        gc.enable()
        status = fit.run(given, cleanup)
    exit_at_once(status)
