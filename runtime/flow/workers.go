package flow

// checkRepeats makes the spec say where a source runs, if it would bring the same
// data to every worker. NiFi's files cannot: "all nodes" is their default.
func (c *compiler) checkRepeats(plan *Plan, u *unit) {
	d := u.definition
	if d == nil || d.Repeats == nil || u.config == nil || !u.needed || u.node.Disabled || u.broken || u.hasInput() ||
		u.node.Schedule.PrimaryOnly || u.spec.Scheduling.PrimaryOnly != nil || !d.Repeats(u.config) {
		return
	}
	if plan.SingleWorker = true; c.spec.MaxWorkers > 1 {
		u.unsupported("scheduling.primaryOnly", "is needed with several workers, since each would bring the same data; "+
			"set %s to true to run it on one, or to false to run it on all", u.path("scheduling.primaryOnly"))
	}
}
