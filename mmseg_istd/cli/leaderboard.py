"""Build a page, and Markdown, CSV and LaTeX tables, from result records."""

import argparse
from collections import Counter

from mmseg_istd.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", help="record files, or folders of them")
    parser.add_argument("--out", metavar="DIR", help="folder for index.html and the tables")
    parser.add_argument("--update", metavar="FILE", help="a Markdown page whose tables to renew")
    parser.add_argument(
        "--split", choices=("test", "val"), default="test", help="results to show (default: test)"
    )
    parser.add_argument(
        "--predictions",
        metavar="DIR",
        help="show worst frames; the predictions of NAME.json are in DIR/NAME",
    )
    parser.add_argument(
        "--data", metavar="DIR", default="data", help="folder of the data sets, for those frames"
    )


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.leaderboard import read_board, update_markdown, write_leaderboard

    if not (options.out or options.update):
        raise InputError("say where to write: --out DIR, --update FILE or both")
    board = read_board(options.records, options.split)
    for reason, count in Counter(board.left_out.values()).items():
        print(f"Left out {count} file{'s' * (count > 1)}: {reason}")
    if options.update:
        update_markdown(board, options.update)
        print(f"Updated {options.update}")
    if options.out:
        sources = dict(predictions=options.predictions, data=options.data)
        print(f"Leaderboard: {write_leaderboard(board, options.out, **sources)}")
    return 0
