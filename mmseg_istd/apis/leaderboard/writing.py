"""A board's files."""

import base64
import re
from pathlib import Path

import jinja2

from mmseg_istd.apis.leaderboard.board import Board
from mmseg_istd.apis.leaderboard.formats import LEGEND, to_csv, to_latex, to_markdown
from mmseg_istd.apis.leaderboard.infrared_tables import protocol_section
from mmseg_istd.apis.leaderboard.other_tables import land_cover_section, reported_section
from mmseg_istd.apis.leaderboard.plots import draw_plots
from mmseg_istd.apis.leaderboard.table import Section
from mmseg_istd.apis.leaderboard.worst_frames import draw_worst_frames
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike, atomic_path

START_MARK, END_MARK = "<!-- leaderboard -->", "<!-- end of leaderboard -->"


def write_leaderboard(
    board: Board, out_dir: PathLike, *, predictions: PathLike | None = None, data: PathLike = "data"
) -> Path:
    """Write the page, which is returned, and the tables as Markdown, LaTeX and CSV.

    Args:
        board: From ``read_board``.
        out_dir: The folder to write to.
        predictions: A folder with a subfolder of predictions for any of the records, named as its
            file less ``.json``. The page shows their worst frames.
        data: The folder that holds the data sets of those frames.
    """
    stems = [entry.path.stem for entries in board.rankings.values() for entry in entries]
    if predictions is not None and not any(Path(predictions, stem).is_dir() for stem in stems):
        raise MissingInputError(
            f"{predictions} has no folder named as a record: {', '.join(stems)}"
        )
    sections = _sections(board)
    files = {
        "index.html": _page(board, sections, predictions, data),
        "leaderboard.md": f"# {_title(board)}\n\n{to_markdown(sections)}",
        "leaderboard.tex": to_latex(sections),
        # Without the byte-order mark, Excel misreads UTF-8.
        **{f"{kind}.csv": f"\ufeff{text}" for kind, text in to_csv(sections).items()},
    }
    for name, text in files.items():
        _write(Path(out_dir, name), text)
    return Path(out_dir, "index.html")


def render_markdown(board: Board) -> str:
    """Return every table, under second-level headings."""
    return to_markdown(_sections(board))


def update_markdown(board: Board, page: PathLike) -> None:
    """Replace what lies between ``START_MARK`` and ``END_MARK`` in a Markdown file."""
    text = Path(page).read_text(encoding="utf-8")
    if not (span := re.search(f"{START_MARK}(.*){END_MARK}", text, re.DOTALL)):
        raise InputError(f"put the lines {START_MARK} and {END_MARK} where {page} needs the tables")
    _write(
        Path(page), f"{text[: span.start(1)]}\n\n{render_markdown(board)}\n{text[span.end(1) :]}"
    )


def _sections(board: Board) -> list[Section]:
    sections = [protocol_section(*ranking) for ranking in board.rankings.items()]
    sections += [land_cover_section(board.land_cover)] if board.land_cover else []
    return sections + ([reported_section(board.reported)] if board.reported else [])


def _title(board: Board) -> str:
    return "Leaderboard" if board.split == "test" else "Leaderboard of validation results"


def _page(
    board: Board, sections: list[Section], predictions: PathLike | None, data: PathLike
) -> str:
    plots, worst = {}, {}
    for protocol, entries in board.rankings.items():
        plots[protocol.key] = draw_plots(entries)
        if predictions is not None:
            worst[protocol.key] = {
                e.label: draw_worst_frames(e, predictions, data) for e in entries
            }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("page.html").render(
        title=_title(board),
        legend=LEGEND,
        sections=sections,
        plots=plots,
        worst=worst,
        left_out=board.left_out,
    )


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_bytes(text.encode(errors="replace"))
