"""What recommendation and search share: ids, top-k lists, and the metrics on them."""
