"""Runs the named parts, or all of them, and prints a Markdown table for each."""

import argparse
import warnings

from benchmarks import fitting, interfaces, serving

PARTS = {
    part.__name__: part
    for part in (
        *(fitting.lloyd, fitting.fit, fitting.silhouette, fitting.sweep, fitting.memory),
        *(serving.predict, serving.stalls, serving.job),
        *(interfaces.uploads, interfaces.features, interfaces.callers),
    )
}


def main() -> None:
    listing = "\n".join(f"  {name:11} {part.__doc__}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks", epilog=f"parts:\n{listing}", formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="by default all; run nothing else meanwhile")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    for name in names:
        print(f"\n{name}: {PARTS[name].__doc__}\n")
        for number, row in enumerate(PARTS[name]()):
            if not number:
                print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
            print(f"| {' | '.join(row.values())} |", flush=True)


main()
