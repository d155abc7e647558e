"""The `centroidal` command. Each subcommand imports what it needs as it runs, so that `--help` answers at once."""

import argparse
from collections.abc import Callable, Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="centroidal", description="K-means clustering as a service.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "Run the API and its workers, with a private Redis unless CENTROIDAL_REDIS_URL is set."
    serve = commands.add_parser("serve", help="run the API and its workers", description=about)
    serve.add_argument("--host", default="127.0.0.1", help="beyond loopback, needs CENTROIDAL_API_KEYS (%(default)s)")
    serve.add_argument("--port", type=_between(0, 65535), default=8000, help="0 takes any free one (%(default)s)")
    serve.add_argument("--workers", type=_between(0, 256), default=2, metavar="N", help="0: API only (%(default)s)")
    serve.add_argument("--api-processes", type=_between(1, 256), default=1, metavar="N", help="(%(default)s)")
    serve.set_defaults(run=_serve)

    about = "Run one more worker. It needs the API's CENTROIDAL_REDIS_URL and CENTROIDAL_STORE."
    commands.add_parser("worker", help="run one more worker", description=about).set_defaults(run=_work)

    given = parser.parse_args(arguments)
    given.run(given)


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
