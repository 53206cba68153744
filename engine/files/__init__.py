"""Image files as the source of a chain, decoded only where and when their pixels are needed."""
