"""The only door to memory: policy, binding, trust and audit, and the operations behind them."""
