// Package protocol is the election as a state machine. It does no I/O and reads
// no clock: a driver tells a [Machine] what happened and when, and does what
// [Machine.Step] asks.
//
// # Why terms do not overlap
//
// A lock is a record in each of one or more objects. Every write is a
// compare-and-swap against the version on which the decision was based.
//
//  1. A replica works only within RenewDeadline of the start of a round in which
//     it wrote itself into every object. The round starts before its first request
//     is sent. A write counts once its answer or its watch event has arrived.
//  2. A replica writes itself into an object only if the object is free: its record is
//     the replica's own, or was given up by its holder, or was written by a
//     process that is proven dead, or has been seen unchanged for a whole term.
//     That wait starts after the version arrived, and so after the holder's
//     round started. It is longer if the holder is another library's elector.
//  3. A replica gives an object up only while it is free for itself and the work
//     has returned. It then removes its offer and its label, which a release by
//     anybody else leaves in place.
//
// The one write that cannot be conditional is the creation of a missing object.
// It does not count if another holder was seen while it was on its way.
//
// # Why there is a leader again
//
// Only a change of the record restarts a standby's wait, and the wait depends on
// no duration but that in the record, the standby's own, and the last holder's.
// A replica that changes the record without getting a lasting term stops after
// one request timeout, releases, and lets the others claim first.
package protocol
