"""What makes embedding fast: the store, text packing, fused layers, a device kept fed, and Dask."""
