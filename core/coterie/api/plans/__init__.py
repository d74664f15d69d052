"""The planners that several analyses share. A planner turns steps into tasks."""
