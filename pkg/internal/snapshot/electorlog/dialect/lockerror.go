package dialect

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// This file reads what Kubernetes clients say, whichever elector uses them.

var (
	// lockInError has the ways in which the errors of clients name an object.
	lockInError = []*regexp.Regexp{
		regexp.MustCompile(`://[^/\s]+(?:/[\w.-]+)*?/namespaces/` + namespacePattern + `/(?:leases|configmaps|endpoints)/` + namePattern),
		regexp.MustCompile(`Operation: \[\w+\] +for kind: \[\w+\] +with name: \[` + namePattern + `\] +in namespace: \[` + namespacePattern + `\]`),
		regexp.MustCompile(`(?:leases\.coordination\.k8s\.io|configmaps|endpoints) \\?"` + namePattern + `\\?"(?:.* in the namespace \\?"` + namespacePattern + `)?`),
	}
	failure  = regexp.MustCompile(`(?i)fail|error|unable|cannot|could not|couldn't|exception`)
	election = regexp.MustCompile(`(?i)leader(?:ship|.?elect|.?lease|.?lock)|\belection`)
)

// completeLock adds to the name of a lock what an error shows of it.
func completeLock(lock types.NamespacedName, err string) types.NamespacedName {
	if lock.Namespace != "" {
		return lock
	}
	if named, _ := findLock(err); named.Name != "" && (lock.Name == "" || lock.Name == named.Name) {
		return named
	}
	return lock
}

// findLock returns the object that an error names, and where it does.
func findLock(err string) (lock types.NamespacedName, offset int) {
	for _, form := range lockInError {
		if match := form.FindStringSubmatch(err); match != nil {
			return types.NamespacedName{Namespace: match[form.SubexpIndex("namespace")], Name: match[form.SubexpIndex("name")]}, strings.Index(err, match[0])
		}
	}
	return lock, 0
}

// recogniseFailure takes a record of an elector that has no table, or other words than its
// table: one that speaks of an election, and then has a client's error about an object that
// can be a lock.
func recogniseFailure(r unwrap.Record) (s Statement, ok bool) {
	subject := election.FindStringIndex(r.Message)
	if subject == nil || r.Quotes(subject[0]) {
		return s, false
	}
	for _, text := range append([]string{ErrorField(r), r.Message[subject[1]:]}, r.Exceptions...) {
		lock, offset := findLock(text)
		if lock.Name != "" && failure.MatchString(r.Message) && !strings.Contains(r.Message, "to release") {
			start := strings.LastIndex(text[:offset], ": ") + 1
			return Statement{Message: Message{Event: RequestFailed}, Lock: lock, Words: "a request for the lock failed", Error: strings.TrimSpace(text[start:])}, true
		}
	}
	return s, false
}
