"""Running primitives on a GPU: their launches, and the memory and streams that torch lends them."""
