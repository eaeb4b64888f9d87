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
//     is sent.
//  2. A replica writes itself into an object only if the object is free: its record is
//     the replica's own, or was given up by its holder, or has been seen
//     unchanged for a whole term. That wait starts after the version arrived,
//     and so after the holder's round started.
//  3. A replica gives an object up only while it is free for itself and the work
//     has returned.
//
// The one write that cannot be conditional is the creation of a missing object.
package protocol
