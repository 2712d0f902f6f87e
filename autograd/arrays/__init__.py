"""Arrays whose entries are `Value`s. `backward()` knows nothing of them."""
