from tests.robustness.conftest import oracle, tree

__all__ = ["oracle", "tree"]
