# Race only: stop bots from overwriting each other, and take no view on which tag is newer.
# For tags with no order, such as commit hashes. Copy to .highwater.yaml at the repository's root.
version: 1

# No change counts as a downgrade.
order: none

# A bot waits this long after a competing bot changed the same pin.
window: 60s

# A bot may not go back to a value that the pin left this recently. The wait doubles on each repeat.
flap: 10m

# A rollback is not protected beyond that.
hold: off
