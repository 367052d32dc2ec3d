"""The short texts that users type: solver specs and limits."""
