package diagnose

import "fmt"

var unreadableLockRule = Rule{
	Code: "unreadable-lock", Severity: Warning, check: checkUnreadableLock,
	Summary: "A record cannot be decoded",
}

func checkUnreadableLock(p *pass) {
	for _, e := range p.elections {
		for _, l := range e.Locks {
			if l.Err != nil {
				p.report(Finding{
					Subject:  subjectOf(e),
					Message:  fmt.Sprintf("The record in %s cannot be decoded, so whether anybody leads through it is not known.", l.Key()),
					Evidence: []string{l.Err.Error()},
					Advice:   "Replicas that cannot read the lock cannot take it. Before you change it, see what it says and who wrote it:",
					Commands: []string{p.show(l.Key().Namespace, l.Key().String())},
				})
			}
		}
	}
}
