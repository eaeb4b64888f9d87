// Package collect answers a question about elections by reading what it takes
// from a cluster, and no more.
//
// It reads the locks, and then goes through rounds. A round is a pure function that looks
// at the answer so far, and returns what is still needed. The reader asks for that, and
// records in the snapshot's Evidence what each request showed, or why it failed. A failure
// fails the question only if there would be nothing true to say.
package collect
