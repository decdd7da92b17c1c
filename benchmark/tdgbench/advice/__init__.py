"""The experiments behind `advise` and what they find; its page, and that of `monitor`."""
