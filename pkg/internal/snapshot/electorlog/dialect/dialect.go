// Package dialect recognises what electors say in their logs. Each elector is a constant table
// of messages in a file of its own, listed in All, with a sample log in testdata.
package dialect

import "slices"

// Event is what a message tells.
type Event int

// The events.
const (
	// Mentioned tells nothing but the names in the message.
	Mentioned Event = iota
	// Attempting is the start of an elector.
	Attempting
	// Recovering is a new attempt by an elector that has lost its lock and kept running.
	Recovering
	Acquired
	Renewed
	// NewLeader names the holder, which may be the process itself.
	NewLeader
	// HeldByOther says that the lock was read, and that another holds it.
	HeldByOther
	RequestFailed
	// CreateFailed is a RequestFailed that shows that the lock does not exist.
	CreateFailed
	// Lost says that the leader could not renew its lock in time.
	Lost
	// LostInPause is a Lost whose cause is that the process could not run.
	LostInPause
	// LastWord is what a program says after a loss, and often on any shutdown too.
	LastWord
	// Stopped ends a term without a fault.
	Stopped
	// ShuttingDown says that the process was asked to stop.
	ShuttingDown
	// Misconfigured says that the elector refused its settings.
	Misconfigured
	// Crashed ends the process. ThreadCrashed ends a part of it, which it may survive.
	Crashed
	ThreadCrashed
	// Panicked ends the process unless it goes on logging.
	Panicked
	// LockAbsent, Blocked and OwnerDeleted are of a lock that never expires: there is none,
	// there is one, and its owner is being deleted.
	LockAbsent
	Blocked
	OwnerDeleted
)

// IsFailure reports whether the event is a request that failed.
func (e Event) IsFailure() bool { return e == RequestFailed || e == CreateFailed }

// IsCrash reports whether the event may have ended the process.
func (e Event) IsCrash() bool { return e == Crashed || e == ThreadCrashed || e == Panicked }

// Message is a row of a table. Its text may stand anywhere in a record's message or error,
// in any case, unless it is quoted there. In the text,
//
//	{lock}                 is NAMESPACE/NAME, or else stands for the field "lock"
//	{namespace} {name}     are the parts of that
//	{holder} {id}          are the identities of the leader, and of the process itself
//	{error}                is the rest of the message
//	{}                     is any text
//	key=value, at its end  is a field that the record must have, with the beginning of its value
//
// An error may also be in a field, or in the stack trace. A text without one of the keywords
// is seen only near one that has, and at the ends of a log.
type Message struct {
	Event Event
	Text  string
}

// Dialect is the messages of one elector.
type Dialect struct {
	// Name is empty for what many programs say.
	Name string
	// LogsLoss is set if the elector itself logs Lost, at the level at which it logs Acquired.
	LogsLoss bool
	// Rejoins is set if a leader that has lost its lock may go on as a standby, without a word.
	Rejoins bool
	// Caller, if set, is in the name of the file that logs its failed requests.
	Caller   string
	Messages []Message
}

// All returns every dialect. The first message that matches a record counts, so a dialect
// comes before any with a shorter form of its messages.
func All() []Dialect {
	return []Dialect{
		patroni,
		python,
		javaClient,
		fabric8,
		javaOperatorSDK,
		strimzi,
		flink,
		spring,
		camel,
		kubeOps,
		leaderForLife,
		istio,
		knative,
		kubeVIP,
		linkerd,
		kubeLeaderElection,
		elect,
		clientGo,
		anyProgram,
	}
}

// Names returns those of the electors that are known, the most general first.
func Names() (names []string) {
	for _, d := range slices.Backward(All()) {
		if d.Name != "" {
			names = append(names, d.Name)
		}
	}
	return names
}
