"""Sphinx extension: repository and launch buttons, only if the book has a repository address."""

import os

from sphinx.application import Sphinx
from sphinx.config import Config


def add_buttons(app: Sphinx, config: Config) -> None:
    """Take the address from ``BOOK_REPOSITORY``, or else from ``repository.url`` in the config."""
    options = config.html_theme_options
    if address := os.environ.get("BOOK_REPOSITORY") or options.get("repository_url"):
        options.update(repository_url=address, use_repository_button=True, use_issues_button=True)
        # Binder installs hydrolib (see .binder/). Colab would not, so it gets no button.
        options["launch_buttons"].update(binderhub_url="https://mybinder.org", colab_url="")


def drop_thebe(app: Sphinx) -> None:
    """The book has no live-code button, and Jupyter Book would load its script twice, in error."""
    listeners = app.events.listeners
    for listener in listeners["env-before-read-docs"] + listeners["doctree-resolved"]:
        if getattr(listener.handler, "__module__", None) == "sphinx_thebe":
            app.disconnect(listener.id)


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    app.connect("config-inited", add_buttons)
    drop_thebe(app)
    return {"parallel_read_safe": True}
