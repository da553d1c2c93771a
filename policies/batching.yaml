# Batching: fewer, larger commits from busy automation.
# Copy to .highwater.yaml at the repository's root.
version: 1

# After any bot changes a pin, all bots wait. Flux sends what has piled up as one commit when it retries.
throttle: 5m

# The next two let the service write commits past branch protection. List only pushers that you trust with that.

# When one image in a batch is refused, land the batch's other upgrades.
# salvage: ["flux-*"]

# Or have bots push to side branches, and land the highest tag for each pin.
# intake:
#   - from: "intake/*"
#     to: main
#     batch: 30s
#     by: ["flux-*"]
