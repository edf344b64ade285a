"""What makes embedding fast: the store, text packing, fused layers, batching and Dask."""
