"""What every layer shares: dtypes, pixels in memory, the callers' containers, argument rules and pixel arithmetic."""
