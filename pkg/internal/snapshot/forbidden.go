package snapshot

import "strings"

// LeaseRoleAdvice is the next step for a user who may not read Leases.
const LeaseRoleAdvice = "the built-in role view has no Leases, so ask for the ClusterRole kubectl-leader-read in plugins/rbac/read.yaml"

// Forbidden reports whether the user lacks the permission for what was not read.
func (g Gap) Forbidden() bool { return strings.HasPrefix(g.Reason, "forbidden") }
