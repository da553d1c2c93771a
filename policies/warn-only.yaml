# Warn only: report findings and accept the push. For a trial before enforcing.
# Copy to .highwater.yaml at the repository's root.
version: 1

# This also covers the policy rule, so anyone who can push can change this file.
mode: warn

# Start enforcing one folder at a time.
# overrides:
#   - paths: [clusters/production]
#     mode: enforce
