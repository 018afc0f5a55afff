"""Renders results: terminal, JSON, HTML, JUnit and GitHub Actions."""
