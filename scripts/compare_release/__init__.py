"""The parts of compare-release.py."""
