"""The paper's two methods."""
