# Strict production: long waits, and rollbacks that hold until a person ends them.
# Copy to .highwater.yaml at the repository's root.
version: 1
mode: enforce
branches: [main, master, "release/**"]

# After one bot changes a pin, competing bots leave the whole file alone for five minutes.
window: 5m
windowScope: file

# A bot may not go back to a value that a pin left within the last hour.
flap: 1h

# A bot never puts back a tag that was rolled back. A newer tag passes.
hold: forever

# List the pushers who may roll back, as your git host names them. Include yourself:
# from then on, only they can change this file.
# rollbackBy: [release-manager, "oncall-*"]

# Development clusters only get warnings.
# overrides:
#   - paths: [clusters/dev]
#     mode: warn
