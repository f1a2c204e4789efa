"""`python -m roughkit`."""

from roughkit.cli.main import launch

if __name__ == "__main__":
    launch()
