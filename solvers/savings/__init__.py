"""Clarke and Wright's savings construction, for any order of the savings list."""
