package lock

// LeaderLabel returns the key of the label that marks the pod of an election's
// leader, with the value "true". pkg/elect sets it if asked to.
func LeaderLabel(election string) string { return "leader.kubectl-leader.io/" + election }
