"""The host's limits, from messages/src/limits.rs. tests/python/test_package.py compares them."""

MESSAGE_BYTES = 1048576
JSON_NESTING = 64
RESULT_BYTES = 262144
