"""The demo: model-written films, a simulated community, and two simulated studies."""

from movielens.demo.loading import load_demo

__all__ = ["load_demo"]
