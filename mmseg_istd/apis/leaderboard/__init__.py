"""From result records to a page, and to Markdown, CSV and LaTeX tables."""

from mmseg_istd.apis.leaderboard.board import Board, read_board
from mmseg_istd.apis.leaderboard.writing import render_markdown, update_markdown, write_leaderboard

__all__ = ["Board", "read_board", "render_markdown", "update_markdown", "write_leaderboard"]
