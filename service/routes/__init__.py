"""Thin routes: each reads its request, calls a collaborator and shapes the answer."""
