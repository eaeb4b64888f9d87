// Package elect runs a function on one of a controller's replicas at a time.
//
// It writes the records that client-go's leaderelection writes, so the two can
// share a lock during a rollout. Unlike there, the lock is released only after
// the function has returned, standbys watch instead of polling, and a leader
// hands over without a restart when "kubectl leader yield" asks it to.
//
// Start with [New] and [Elector.Run]. For controller-runtime, see the package
// ctrlelect below this one; to move between kinds of lock, [LockKind]; for
// a leader that keeps its lock as long as its pod exists, [Become].
//
// # What is not guaranteed
//
// Terms do not overlap while the replicas' clocks run at rates within 5% of each
// other, and nobody edits the lock but electors and "kubectl leader". Even so:
//
//   - A process that is paused past its term may act once more when it resumes,
//     and a request that has been sent may commit after the term. Where that
//     matters, have the receiver check [Term].
//   - A replica that has just started cannot tell a deleted lock from one that
//     never existed, and client-go never can. They take it at once, while the
//     leader is still learning of the deletion.
//   - A client-go leader with ReleaseOnCancel releases on shutdown without
//     waiting for its work, which can overlap the next term.
//
// Logging goes to the logger in the context, as found by klog.FromContext.
package elect
