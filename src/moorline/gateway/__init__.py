"""This package enforces the ten rules of governance/POLICY.md, and nothing else."""
