"""`lexmill worker`: Map, Reduce and the Combiner as stateless REST services."""
