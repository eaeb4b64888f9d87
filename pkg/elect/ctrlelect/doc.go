// Package ctrlelect runs a controller-runtime manager on the election of
// [github.com/kubectl-leader/kubectl-leader/pkg/elect]. Call [NewManager] in place
// of ctrl.NewManager, and change nothing else.
//
// As with a stock manager, a runnable needs the election unless its
// NeedLeaderElection says otherwise, Elected closes once this replica leads, and
// the process leads for one term at most, so that no memory of an earlier term can
// mislead it. It shares its lock with stock replicas. In addition:
//
//   - The lock is released as soon as the leader's runnables have returned, and a
//     standby, which watches, takes it at once.
//   - A term begins only after the manager's cache has caught up with the API server.
//   - "kubectl leader yield" and [elect.Elector.Resign] hand over to a standby.
//     The manager's Start then returns nil. After a lost term it returns [elect.ErrLost].
//   - The contexts of the leader's runnables and reconciles carry [elect.Term].
//   - From the start of the term, writes through the manager's clients and config
//     go through [elect.Elector.Gate]: the release waits for them, and they fail
//     after the term. A standby's writes pass, as with a stock manager.
//
// Once Elected has been called, or a leader's runnable has returned early, any goroutine may
// work as a leader until the process exits. The lock is then left to expire, as a stock manager
// leaves it. LeaderElectionReleaseOnCancel says that the program exits at once. With it, the
// lock is released if the whole manager stops within GracefulShutdownTimeout, and Start
// returns right after that.
//
// It is a module of its own, so that other users of pkg/elect do not need
// controller-runtime.
package ctrlelect
