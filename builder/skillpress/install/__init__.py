"""A release to a root: plan, transaction, record, doctor."""
