"""Growing a tree from histograms that are summed over shards."""
