"""The trial kit, which checks and times tightfit on a real device with no network. See docs/reference/trial-kit.md."""
