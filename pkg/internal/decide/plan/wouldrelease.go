package plan

import "github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"

// WouldAutoRelease reports whether auto-release would release the lock of e if its leader's pod
// were deleted now, and that pod does not opt out.
func WouldAutoRelease(e *election.Election, pods *election.PodIndex) bool {
	p := draft(e, pods, "", Options{})
	return !OptsOut(p.Lock.Object) && !p.guardsMore() && p.whyNotReleasedAfterEviction() == nil
}
