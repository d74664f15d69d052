"""Events in readings over time: the time axis, the expected values, and the departures from them."""
