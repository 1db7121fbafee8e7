"""Drawing takes most of a small report's time, so tests that look at no figure skip it."""

from pathlib import Path


def skip_drawing(monkeypatch):
    """Figures are still built, but they are not laid out, and their files stay empty."""
    monkeypatch.setattr(
        "matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda engine, figure: None
    )
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda figure, path, **options: Path(path).touch()
    )
