"""Simulated members, who rehearse a study through the services that real members use."""
