"""Scene graphs, as trials: what a caption says, how it is worded, and its negatives."""
