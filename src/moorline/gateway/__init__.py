"""The ten rules of governance/POLICY.md, and nothing else."""
