"""The `ssm` command."""
